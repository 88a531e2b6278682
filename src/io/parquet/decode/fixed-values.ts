import { alpDecode } from 'hyparquet/src/alp.js';
import type { Cursor } from '../format/cursor.js';
import { damaged } from '../format/damage.js';
import type { Leaf } from '../format/schema.js';
import { readDeltas } from './delta.js';
import { readHybrid, unpack } from './hybrid.js';
import { badIndex, readFrontCoded, type Stored, unreadable, type Values } from './values.js';
import type { Workspace } from './workspace.js';

/** Aligned bytes as 32-bit words. Floats are moved this way too, which keeps the bits of a NaN. */
export function wordsOf(bytes: Uint8Array): Int32Array {
  return new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >>> 2);
}

function gatherWords(from: Int32Array, indices: Int32Array, to: Int32Array): void {
  for (let i = 0; i < indices.length; i++) {
    const index = indices[i];
    if (index >>> 0 >= from.length) badIndex();
    to[i] = from[index];
  }
}

function gatherPairs(from: Int32Array, indices: Int32Array, to: Int32Array): void {
  const size = from.length >> 1;
  for (let i = 0; i < indices.length; i++) {
    const index = indices[i];
    if (index >>> 0 >= size) badIndex();
    to[2 * i] = from[2 * index];
    to[2 * i + 1] = from[2 * index + 1];
  }
}

function gatherBytes(from: Uint8Array, indices: Int32Array, to: Uint8Array, width: number): void {
  for (let i = 0, at = 0; i < indices.length; i++) {
    const start = (indices[i] >>> 0) * width;
    if (start >= from.length) badIndex();
    for (let byte = 0; byte < width; byte++) to[at++] = from[start + byte];
  }
}

/** Moves `count` values of `stride` items back to their slots, last first, and zeroes the gaps. */
function spread(
  items: Int32Array | Uint8Array,
  stride: number,
  count: number,
  slots: number,
  present: Uint8Array,
): void {
  for (let slot = slots - 1, from = count * stride, to = slots * stride; to > from; slot--) {
    const isPresent = (present[slot >> 3] >> (slot & 7)) & 1;
    for (let i = 0; i < stride; i++) items[--to] = isPresent ? items[--from] : 0;
  }
}

/** Values of one width. Booleans take a byte each. */
export class FixedValues implements Values {
  readonly #leaf: Leaf;
  readonly #workspace: Workspace;
  readonly #bytes: Uint8Array;
  #count = 0;

  constructor(leaf: Leaf, capacity: number, workspace: Workspace) {
    this.#leaf = leaf;
    this.#workspace = workspace;
    this.#bytes = workspace.bytes(capacity * leaf.width);
  }

  append(encoding: string, cursor: Cursor, count: number): void {
    const { physical, width } = this.#leaf;
    const output = this.#next(count);
    if (physical === 'BOOLEAN') {
      const bits = this.#workspace.scratch(count);
      if (encoding === 'RLE') readHybrid(cursor.counted(), 1, bits);
      else if (encoding === 'PLAIN') unpack(cursor, cursor.skip(Math.ceil(count / 8)), 1, bits, 0, count);
      else unreadable(encoding);
      output.set(bits);
    } else if (encoding === 'PLAIN') {
      output.set(cursor.take(output.length));
    } else if (encoding === 'BYTE_STREAM_SPLIT') {
      for (let byte = 0; byte < width; byte++) {
        const stream = cursor.take(count);
        for (let i = 0; i < count; i++) output[i * width + byte] = stream[i];
      }
    } else if (encoding === 'DELTA_BINARY_PACKED' && (physical === 'INT32' || physical === 'INT64')) {
      readDeltas(cursor, wordsOf(output), physical === 'INT32' ? 1 : 2);
    } else if (encoding === 'DELTA_BYTE_ARRAY' && physical === 'FIXED_LEN_BYTE_ARRAY') {
      const { lengths, write } = readFrontCoded(cursor, count, this.#workspace);
      if (lengths.some((length) => length !== width)) damaged("a value doesn't have its column's width");
      write(output);
    } else if (encoding === 'ALP' && (physical === 'FLOAT' || physical === 'DOUBLE')) {
      this.#workspace.budget.expect(output.length, this.#workspace.what);
      output.set(new Uint8Array((alpDecode(cursor, count, physical) as Float64Array).buffer));
    } else unreadable(encoding);
  }

  gather({ bytes }: Stored, indices: Int32Array): void {
    const { width } = this.#leaf;
    const output = this.#next(indices.length);
    if (width === 4) gatherWords(wordsOf(bytes), indices, wordsOf(output));
    else if (width === 8) gatherPairs(wordsOf(bytes), indices, wordsOf(output));
    else gatherBytes(bytes, indices, output, width);
  }

  finish(slots: number, present?: Uint8Array): Stored {
    const { width } = this.#leaf;
    const bytes = this.#bytes.subarray(0, slots * width);
    if (present && width % 4 === 0) spread(wordsOf(bytes), width / 4, this.#count, slots, present);
    else if (present) spread(bytes, width, this.#count, slots, present);
    return { bytes };
  }

  #next(count: number): Uint8Array {
    const { width } = this.#leaf;
    this.#count += count;
    return this.#bytes.subarray((this.#count - count) * width, this.#count * width);
  }
}
