// A column that grows in ordinary buffers. Rows reach it as a Resident, already checked; kernels make that continue
// the column, and the result is copied out. So nothing stays in WebAssembly memory between appends, and a view of
// the rows so far needs no copy, because later rows only ever go after them.
import { Data } from 'apache-arrow/data';
import type { DataType } from 'apache-arrow/type';
import { fail, show } from '../base/errors.js';
import { MAX_OFFSET } from '../column/arrow/store.js';
import type { Resident, Shape } from '../column/resident.js';
import { at, bitmapBytes, type Ptr, type Scope } from '../engine/scope.js';
import { type AnyType, isDense, isLarge, isView, widthOf } from '../types/traits.js';
import { GrowingBuffer } from './buffer.js';

const VIEW_BYTES = 16;
const NO_BYTES = new Uint8Array(0);

/** `bytes` as an array of another class. */
export function typed<T>(ArrayType: DataType['ArrayType'], bytes: Uint8Array): T {
  return new ArrayType(bytes.buffer, bytes.byteOffset, bytes.length / ArrayType.BYTES_PER_ELEMENT);
}

function copyOut(scope: Scope, buffer: GrowingBuffer, position: number, ptr: Ptr, bytes: number): void {
  buffer.ensure(scope.budget, position + bytes).set(scope.arena.bytes.subarray(ptr, ptr + bytes), position);
}

/** Writes 32-bit words as integers of `width` bytes, from element `index` on. */
function copyWords(scope: Scope, buffer: GrowingBuffer, index: number, ptr: Ptr, count: number, width: number): void {
  if (width < 4) {
    const bytes = buffer.ensure(scope.budget, (index + count) * width);
    (width === 1 ? bytes : new Uint16Array(bytes.buffer)).set(scope.words(ptr, count), index);
    return;
  }
  const out = width === 4 ? ptr : scope.alloc(count * width);
  if (out !== ptr) {
    scope.kernels.convertIntegers(ptr, 4, false, count, out, width, false, scope.alloc(bitmapBytes(count)), 1, 1);
  }
  copyOut(scope, buffer, index * width, out, count * width);
}

/** Writes `count` bits from bit `index` on. A `bits` of 0 stands for all ones. */
function copyBits(scope: Scope, buffer: GrowingBuffer, index: number, bits: Ptr, count: number): void {
  const shift = index % 8;
  const out = scope.alloc(bitmapBytes(shift + count));
  scope.arena.bytes[out] = shift > 0 ? buffer.bytes[index >>> 3] : 0;
  scope.kernels.appendBits(bits, 0, count, out, shift, true);
  // Counting clears the bits past the end.
  scope.kernels.countBits(out, shift + count);
  copyOut(scope, buffer, index >>> 3, out, bitmapBytes(shift + count));
}

/** One column of the block that is being filled, or a dictionary's entries. */
export class Growing {
  readonly shape: Shape;
  readonly children: Growing[];
  length = 0;
  #nullCount = 0;
  /** The bytes of text, or the child rows, that the offsets cover. */
  #end = 0;
  #committed = { length: 0, nullCount: 0, end: 0 };
  /** The type of the codes as they are stored. */
  #indices: AnyType | undefined;
  readonly #validity = new GrowingBuffer();
  readonly #values = new GrowingBuffer();
  /** Offsets, or views. */
  readonly #offsets = new GrowingBuffer();
  /** The bytes of one offset or view, or 0 if there are none. */
  readonly #offsetWidth: number;

  /** With `previous`, it expects to end up about as large as that. */
  constructor(shape: Shape, previous?: Growing) {
    const { layout, type } = shape;
    this.shape = shape;
    this.children = shape.children.map((child, i) => new Growing(child, previous?.children[i]));
    const hasOffsets = layout === 'bytes' || layout === 'list' || (layout === 'union' && isDense(type));
    this.#offsetWidth = hasOffsets ? (isView(type) ? VIEW_BYTES : isLarge(type) ? 8 : 4) : 0;
    if (previous) {
      this.#values.expected = previous.#valueBytes * 1.125;
      this.#offsets.expected = previous.#offsetBytes * 1.125;
    }
  }

  get #valueBytes(): number {
    const { layout, width, type } = this.shape;
    if (layout === 'fixed' || layout === 'union') return this.length * width;
    if (layout === 'codes') return (this.length * (type as AnyType).indices.bitWidth) / 8;
    return layout === 'bits' ? bitmapBytes(this.length) : layout === 'bytes' ? this.#end : 0;
  }

  get #offsetBytes(): number {
    const fenced = this.#offsetWidth !== VIEW_BYTES && this.shape.layout !== 'union';
    return (this.length + Number(fenced)) * this.#offsetWidth;
  }

  /** The bytes that its rows take, leaving out any dictionary. */
  get byteLength(): number {
    if (this.length === 0) return 0;
    let total = this.#valueBytes + this.#offsetBytes + (this.#nullCount > 0 ? bitmapBytes(this.length) : 0);
    for (const child of this.children) total += child.byteLength;
    return total;
  }

  /** Adds the rows of `column`, which it uses up. */
  push(scope: Scope, column: Resident): void {
    const { layout, width, type, name } = this.shape;
    const { length } = this;
    const rows = column.length;
    if (rows === 0) return;
    if (length + rows > MAX_OFFSET) fail('LIMIT_EXCEEDED', `Column ${show(name)} has more than ${MAX_OFFSET} values.`);
    this.#pushValidity(scope, column);
    if (layout === 'fixed' || layout === 'union') {
      copyOut(scope, this.#values, length * width, column.values, rows * width);
    } else if (layout === 'bits') copyBits(scope, this.#values, length, column.values, rows);
    else if (layout === 'codes') {
      this.#matchIndices();
      copyWords(scope, this.#values, length, column.values, rows, widthOf((type as AnyType).indices));
    }
    if (layout === 'bytes' || layout === 'list') this.#pushOffsets(scope, column);
    else if (this.#offsetWidth > 0) {
      for (const [i, child] of this.children.entries()) {
        scope.kernels.rebaseUnionChild(column.values, column.offsets, rows, (type as AnyType).typeIds[i], child.length);
      }
      copyWords(scope, this.#offsets, length, column.offsets, rows, 4);
    }
    for (let i = 0; i < this.children.length; i++) this.children[i].push(scope, column.children[i]);
    this.length += rows;
  }

  #pushValidity(scope: Scope, { validity, length: rows }: Resident): void {
    const nulls = validity ? rows - scope.kernels.countBits(validity, rows) : 0;
    if (nulls + this.#nullCount === 0) return;
    if (this.#nullCount === 0) this.#validity.ensure(scope.budget, bitmapBytes(this.length + rows)).fill(0xff);
    copyBits(scope, this.#validity, this.length, validity, rows);
    this.#nullCount += nulls;
  }

  #pushOffsets(scope: Scope, { offsets, values, length: rows }: Resident): void {
    const base = this.#end;
    const added = scope.word(offsets, rows);
    if (base + added > MAX_OFFSET) {
      fail('LIMIT_EXCEEDED', `Column ${show(this.shape.name)} would hold more than 2 GiB in one block or dictionary.`);
    }
    scope.setWord(offsets, 0, base);
    if (base > 0) scope.kernels.rebaseOffsets(offsets, rows, 0);
    if (this.shape.layout === 'bytes') copyOut(scope, this.#values, base, values, added);
    if (this.#offsetWidth === VIEW_BYTES) {
      const views = scope.alloc(rows * VIEW_BYTES);
      scope.kernels.makeViews(offsets, at(values, -base, 1), rows, views);
      copyOut(scope, this.#offsets, this.length * VIEW_BYTES, views, rows * VIEW_BYTES);
    } else copyWords(scope, this.#offsets, this.length, offsets, rows + 1, this.#offsetWidth);
    this.#end += added;
  }

  /** Rewrites the codes if the shape's indices have changed width. */
  #matchIndices(): void {
    const { indices } = this.shape.type as AnyType;
    if (this.#indices && this.#indices.bitWidth !== indices.bitWidth) {
      const stored = this.#values.first(this.length * widthOf(this.#indices), false);
      this.#values.bytes = new Uint8Array(new indices.ArrayType(typed(this.#indices.ArrayType, stored)).buffer);
    }
    this.#indices = indices;
  }

  /** Keeps the rows pushed so far. */
  commit(): void {
    this.#committed.length = this.length;
    this.#committed.nullCount = this.#nullCount;
    this.#committed.end = this.#end;
    for (const child of this.children) child.commit();
  }

  /** Drops the rows pushed since the last commit. */
  rollback(): void {
    ({ length: this.length, nullCount: this.#nullCount, end: this.#end } = this.#committed);
    for (const child of this.children) child.rollback();
  }

  #bitmap(buffer: GrowingBuffer, final: boolean): Uint8Array {
    const spare = this.length % 8;
    if (spare === 0) return buffer.first(this.length / 8, final);
    // Later rows would change the last byte.
    const bitmap = buffer.bytes.slice(0, bitmapBytes(this.length));
    bitmap[bitmap.length - 1] &= (1 << spare) - 1;
    return bitmap;
  }

  /** The rows so far, with no dictionaries attached. `final` says that no more will follow. */
  view(final = false): Data {
    const { layout, type } = this.shape;
    const { length } = this;
    if (layout === 'null') return new Data(type, 0, length, length);
    if (layout === 'codes') this.#matchIndices();
    const children = this.children.map((child) => child.view(final));
    const bitmap = this.#nullCount > 0 ? this.#bitmap(this.#validity, final) : NO_BYTES;
    const bytes = layout === 'bits' ? this.#bitmap(this.#values, final) : this.#values.first(this.#valueBytes, final);
    const index = length > 0 ? this.#offsets.first(this.#offsetBytes, final) : new Uint8Array(this.#offsetBytes);
    const make = (buffers: unknown[], variadic?: Uint8Array[]): Data =>
      new Data(type, 0, length, this.#nullCount, buffers as Partial<Data['buffers']>, children, undefined, variadic);

    if (this.#offsetWidth === VIEW_BYTES) return make([undefined, index, bitmap], [bytes]);
    const offsets = this.#offsetWidth ? typed(this.#offsetWidth === 8 ? BigInt64Array : Int32Array, index) : undefined;
    if (layout === 'union') return make([offsets, undefined, undefined, typed(Int8Array, bytes)]);
    const nested = layout === 'list' || layout === 'fixedList' || layout === 'struct';
    return make([offsets, nested ? undefined : typed((this.#indices ?? type).ArrayType, bytes), bitmap]);
  }
}
