// Numbers the distinct values of a dictionary, of any type. Each is written out as bytes, so that two values are
// the same exactly when their bytes are.
import type { Budget } from '../base/budget.js';
import type { Resident } from '../column/resident.js';
import { at, type Ptr, type Scope } from '../engine/scope.js';
import type { AnyType } from '../types/traits.js';
import { GrowingBuffer } from './buffer.js';

const FIRST_CAPACITY = 8;

/** A set of values, numbered from 0 in the order that they were first seen. */
export class ValueSet {
  size = 0;
  readonly #pool = new GrowingBuffer();
  /** Where the next byte goes in the pool. */
  #position = 0;
  /** Value i is bytes [starts[i], starts[i + 1]) of the pool. */
  #starts = new Uint32Array(FIRST_CAPACITY + 1);
  /** A hash table with linear probing, at most half full, of each value's number plus 1. */
  #slots = new Int32Array(FIRST_CAPACITY * 2);
  readonly #seed = Math.random() * 2 ** 32;

  /** The working memory that it holds. */
  get byteLength(): number {
    return this.#pool.bytes.length + this.#starts.byteLength + this.#slots.byteLength;
  }

  /** The number of the value in `row`. A new value gets the next number. */
  add(scope: Scope, column: Resident, row: number): number {
    if (this.size * 2 === this.#slots.length) this.#grow(scope.budget);
    this.#position = this.#starts[this.size];
    this.#write(scope, column, row);
    this.#starts[this.size + 1] = this.#position;
    const slot = this.#find(this.size);
    if (this.#slots[slot] === 0) this.#slots[slot] = ++this.size;
    return this.#slots[slot] - 1;
  }

  /** Forgets all but the first `size` values. Taking out the newest first leaves no gap in another's probe. */
  truncate(size: number): void {
    while (this.size > size) this.#slots[this.#find(--this.size)] = 0;
  }

  #grow(budget: Budget): void {
    budget.expect(this.byteLength + this.size * 24);
    const starts = new Uint32Array(this.size * 2 + 1);
    starts.set(this.#starts);
    [this.#starts, this.#slots] = [starts, new Int32Array(this.size * 4)];
    for (let value = 0; value < this.size; value++) this.#slots[this.#find(value)] = value + 1;
  }

  /** The slot that holds the same bytes as `value`, or else the empty one where it belongs. */
  #find(value: number): number {
    const { bytes } = this.#pool;
    const [starts, slots] = [this.#starts, this.#slots];
    const start = starts[value];
    const length = starts[value + 1] - start;
    let hash = this.#seed | 0;
    for (let i = 0; i < length; i++) {
      hash = Math.imul(hash ^ bytes[start + i], 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    for (; ; hash++) {
      const slot = hash & (slots.length - 1);
      if (slots[slot] === 0) return slot;
      const other = starts[slots[slot] - 1];
      if (starts[slots[slot]] - other !== length) continue;
      let same = 0;
      while (same < length && bytes[start + same] === bytes[other + same]) same++;
      if (same === length) return slot;
    }
  }

  #writeByte({ budget }: Scope, byte: number): void {
    this.#pool.ensure(budget, this.#position + 1)[this.#position++] = byte;
  }

  #writeBytes({ budget, arena }: Scope, ptr: Ptr, length: number): void {
    const [pool, position, { bytes }] = [this.#pool.ensure(budget, this.#position + length), this.#position, arena];
    for (let i = 0; i < length; i++) pool[position + i] = bytes[ptr + i];
    this.#position += length;
  }

  #write(scope: Scope, { shape, validity, values, offsets, children }: Resident, row: number): void {
    const { layout, width } = shape;
    const { bytes } = scope.arena;
    const valid = validity ? (bytes[validity + (row >>> 3)] >> (row & 7)) & 1 : 1;
    this.#writeByte(scope, valid);
    if (!valid) return;
    if (layout === 'fixed' || layout === 'codes') this.#writeBytes(scope, at(values, row, width), width);
    else if (layout === 'bits') this.#writeByte(scope, (bytes[values + (row >>> 3)] >> (row & 7)) & 1);
    else if (layout === 'union') {
      const child = children[(shape.type as AnyType).typeIds.indexOf(bytes[values + row])];
      this.#writeByte(scope, bytes[values + row]);
      this.#write(scope, child, offsets ? scope.word(offsets, row) : row);
    } else {
      const start = offsets ? scope.word(offsets, row) : row * width;
      const end = offsets ? scope.word(offsets, row + 1) : start + width;
      // The length, seven bits at a time.
      for (let rest = end - start; rest > 0; rest >>>= 7) this.#writeByte(scope, rest | 0x80);
      this.#writeByte(scope, 0);
      if (layout === 'bytes') this.#writeBytes(scope, values + start, end - start);
      for (const child of children) for (let item = start; item < end; item++) this.#write(scope, child, item);
    }
  }
}
