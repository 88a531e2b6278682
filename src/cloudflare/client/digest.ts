// A fingerprint of some rows, which tells a repeat of a call from another call with the same id. It depends only on the
// rows' values: not on their order, their batches or their dictionaries.
//
// Fingerprints are stored, so this function is part of the storage format. That is why it does not use the join's
// hashes, which are free to change.

import type { Data } from 'apache-arrow/data';
import type { RecordBatch } from 'apache-arrow/recordbatch';
import { entryAt, isValidAt, scalarAt } from '../../column/plain/scalars.js';
import { type AnyType, isDense, layoutOf, widthOf } from '../../types/traits.js';

/** Mixes the value at `index` into the row's hash. */
type Mixer = (index: number) => void;

/** Two 32-bit hashes of each row, which are summed over the rows. */
export class Digest {
  readonly #row = new Int32Array(2);
  readonly #sums = new Uint32Array(2);
  #rows = 0;

  /** Adds the rows of a checked batch. */
  add({ data, numRows }: RecordBatch): void {
    const mixers = data.children.map((child) => this.#mixerOf(child));
    for (let row = 0; row < numRows; row++) {
      for (const mix of mixers) mix(row);
      this.#endRow();
    }
  }

  /** Adds text, as one row. */
  addText(text: string): this {
    const bytes = new TextEncoder().encode(text);
    this.#mixBytes(bytes, 0, bytes.length);
    this.#endRow();
    return this;
  }

  /** The fingerprint, for a call of this kind. */
  of(kind: 'insert' | 'upsert' | 'delete'): string {
    return `${kind} ${this.#rows} ${this.#sums.join(' ')}`;
  }

  #mix(word: number): void {
    const row = this.#row;
    const low = Math.imul(row[0] ^ word, 0x9e3779b1);
    const high = Math.imul(row[1] + word + 1, 0x85ebca6b);
    row[0] = (low ^ (low >>> 15)) + high;
    row[1] = high ^ (high >>> 13) ^ row[0];
  }

  #mixBytes(bytes: Uint8Array, start: number, end: number): void {
    this.#mix(end - start);
    let at = start;
    for (; at + 4 <= end; at += 4)
      this.#mix(bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24));
    for (; at < end; at++) this.#mix(bytes[at]);
  }

  #endRow(): void {
    // Two more rounds spread the last value over every bit, so that changes to different rows do not cancel in the sums.
    this.#mix(0);
    this.#mix(0);
    this.#sums[0] += this.#row[0];
    this.#sums[1] += this.#row[1];
    this.#row[0] = this.#row[1] = 0;
    this.#rows++;
  }

  #mixerOf(data: Data): Mixer {
    const mix = this.#validMixerOf(data);
    return (index) => (isValidAt(data, index) ? mix(index) : this.#mix(-1));
  }

  /** Each value starts with a word that is not -1, which stands for null. */
  #validMixerOf(data: Data): Mixer {
    const { values, valueOffsets } = data;
    const type = data.type as AnyType;
    const layout = layoutOf(type);
    if (layout === 'codes') {
      const parts = new Map(data.dictionary?.data.map((part) => [part, this.#mixerOf(part)]));
      return (index) => {
        const [part, entry] = entryAt(data, index);
        parts.get(part)?.(entry);
      };
    }
    const children = data.children.map((child) => this.#mixerOf(child));
    switch (layout) {
      case 'fixed': {
        const [bytes, width] = [new Uint8Array(values.buffer, values.byteOffset, values.byteLength), widthOf(type)];
        return (index) => this.#mixBytes(bytes, index * width, (index + 1) * width);
      }
      case 'bytes':
        return (index) => {
          const bytes = scalarAt(data, index) as Uint8Array;
          this.#mixBytes(bytes, 0, bytes.length);
        };
      case 'list':
      case 'fixedList': {
        const startOf = (index: number): number =>
          layout === 'list' ? Number(valueOffsets[index]) : index * type.listSize;
        return (index) => {
          const [start, end] = [startOf(index), startOf(index + 1)];
          this.#mix(end - start);
          for (let item = start; item < end; item++) children[0](item);
        };
      }
      case 'struct':
        return (index) => {
          this.#mix(0);
          for (const mix of children) mix(index);
        };
      case 'union':
        return (index) => {
          this.#mix(data.typeIds[index]);
          children[type.typeIds.indexOf(data.typeIds[index])](isDense(type) ? Number(valueOffsets[index]) : index);
        };
      default:
        return (index) => this.#mix(Number(scalarAt(data, index)));
    }
  }
}
