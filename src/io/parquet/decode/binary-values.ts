import type { Cursor } from '../format/cursor.js';
import { damaged } from '../format/damage.js';
import { readDeltas } from './delta.js';
import { badIndex, checkOffset, readFrontCoded, type Stored, unreadable, type Values } from './values.js';
import type { Workspace } from './workspace.js';

/** Values are copied a word at a time, which may touch this many bytes past the last. Each buffer has them spare. */
const SLACK = 4;
/** From this length, one call of `set` beats a loop over words. */
const LONG_VALUE_BYTES = 96;

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length + SLACK);

/** Writes the end of each value into `ends`, counting from `base`. Returns the last, which may be too large to store. */
function measure(offsets: Int32Array, indices: Int32Array, ends: Int32Array, base: number): number {
  const size = offsets.length - 1;
  let end = base;
  for (let i = 0; i < indices.length; i++) {
    const index = indices[i];
    if (index >>> 0 >= size) badIndex();
    end += offsets[index + 1] - offsets[index];
    ends[i] = end;
  }
  return end;
}

function copyValues(bytes: Uint8Array, offsets: Int32Array, indices: Int32Array, output: Uint8Array): void {
  const [from, to] = [viewOf(bytes), viewOf(output)];
  for (let i = 0, at = 0; i < indices.length; i++) {
    const start = offsets[indices[i]];
    const length = offsets[indices[i] + 1] - start;
    if (length >= LONG_VALUE_BYTES) output.set(bytes.subarray(start, start + length), at);
    else for (let n = 0; n < length; n += 4) to.setInt32(at + n, from.getInt32(start + n, true), true);
    at += length;
  }
}

/** Values whose length varies. */
export class BinaryValues implements Values {
  readonly #workspace: Workspace;
  readonly #offsets: Int32Array;
  /** Each page's bytes. */
  readonly #parts: Uint8Array[] = [];
  #count = 0;
  #length = 0;

  constructor(capacity: number, workspace: Workspace) {
    this.#workspace = workspace;
    this.#offsets = workspace.ints(capacity + 1);
  }

  append(encoding: string, cursor: Cursor, count: number): void {
    if (encoding === 'PLAIN') {
      this.#appendPlain(cursor, count);
    } else if (encoding === 'DELTA_LENGTH_BYTE_ARRAY') {
      const lengths = this.#workspace.scratch(count);
      readDeltas(cursor, lengths, 1);
      const bytes = cursor.take(this.#addLengths(lengths));
      this.#addPart(bytes.length).set(bytes);
    } else if (encoding === 'DELTA_BYTE_ARRAY') {
      const { lengths, write } = readFrontCoded(cursor, count, this.#workspace);
      write(this.#addPart(this.#addLengths(lengths)));
    } else unreadable(encoding);
  }

  gather(dictionary: Stored, indices: Int32Array): void {
    const offsets = dictionary.offsets as Int32Array;
    const end = measure(offsets, indices, this.#nextEnds(indices.length), this.#length);
    copyValues(dictionary.bytes, offsets, indices, this.#addPart(end - this.#length));
  }

  finish(slots: number, present?: Uint8Array): Stored {
    const offsets = this.#offsets.subarray(0, slots + 1);
    for (let slot = slots - 1, from = this.#count; present && slot >= from; slot--) {
      offsets[slot + 1] = offsets[from];
      from -= (present[slot >> 3] >> (slot & 7)) & 1;
    }
    if (this.#parts.length === 1) return { bytes: this.#parts[0], offsets };
    const bytes = this.#allocate(this.#length);
    let at = 0;
    for (const part of this.#parts.splice(0)) {
      bytes.set(part, at);
      at += part.length;
      this.#workspace.budget.release(part.length + SLACK);
    }
    return { bytes, offsets };
  }

  /** Each value follows its 32-bit length. */
  #appendPlain(cursor: Cursor, count: number): void {
    const { bytes, view } = cursor;
    const lengths = this.#workspace.scratch(count);
    let from = cursor.offset;
    for (let i = 0; i < count; i++) {
      lengths[i] = view.getUint32(cursor.offset, true);
      cursor.skip(4 + (lengths[i] >>> 0));
    }
    const output = this.#addPart(this.#addLengths(lengths));
    const to = viewOf(output);
    for (let i = 0, at = 0; i < count; i++) {
      const length = lengths[i];
      from += 4;
      // The page has no slack after its last value.
      if (length >= LONG_VALUE_BYTES || i === count - 1) output.set(bytes.subarray(from, from + length), at);
      else for (let n = 0; n < length; n += 4) to.setInt32(at + n, view.getInt32(from + n, true), true);
      from += length;
      at += length;
    }
  }

  #nextEnds(count: number): Int32Array {
    this.#count += count;
    return this.#offsets.subarray(this.#count - count + 1, this.#count + 1);
  }

  /** Writes the offsets of the next values, and returns their total length. */
  #addLengths(lengths: Int32Array): number {
    const ends = this.#nextEnds(lengths.length);
    let end = this.#length;
    for (let i = 0; i < lengths.length; i++) {
      if (lengths[i] < 0) damaged('a page has a negative length');
      end += lengths[i];
      ends[i] = end;
    }
    return end - this.#length;
  }

  #addPart(length: number): Uint8Array {
    this.#length += length;
    checkOffset(this.#length, this.#workspace);
    const part = this.#allocate(length);
    this.#parts.push(part);
    return part;
  }

  #allocate(length: number): Uint8Array {
    return this.#workspace.bytes(length + SLACK).subarray(0, length);
  }
}
