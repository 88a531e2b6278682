import type { DataType } from 'apache-arrow/type';
import type { Budget } from '../base/budget.js';
import { bitmapBytes } from '../engine/scope.js';

/** A finished array is copied to its exact size when it is more than this many times too large. */
const MAX_SLACK = 1.25;

/** Any typed array. The code that handles them all alike treats them as one class. */
export type TypedArray = Int32Array;

/** A typed array that doubles. Growth leaves earlier views as they were. */
export class GrowingArray {
  array: TypedArray;
  /** The length to take at the first growth, where it can be foreseen. */
  expected = 0;
  #ArrayType: DataType['ArrayType'];

  constructor(ArrayType: DataType['ArrayType']) {
    this.#ArrayType = ArrayType;
    this.array = new ArrayType(0);
  }

  /** Makes it at least `length` long. */
  ensure(budget: Budget, length: number): TypedArray {
    return length <= this.array.length ? this.array : this.#grow(budget, length);
  }

  #grow(budget: Budget, length: number): TypedArray {
    const { array } = this;
    const bytes = Math.ceil((Math.max(length, array.length * 2, this.expected) * array.BYTES_PER_ELEMENT) / 8) * 8;
    budget.expect(bytes);
    this.array = new this.#ArrayType(bytes / array.BYTES_PER_ELEMENT);
    this.array.set(array);
    return this.array;
  }

  /** Converts the numbers to another class of array, unless they have it already. */
  convert(ArrayType: DataType['ArrayType']): void {
    if (ArrayType === this.#ArrayType) return;
    this.#ArrayType = ArrayType;
    this.array = new ArrayType(this.array);
  }

  /** The first `length` elements. With `final`, they hold on to little spare room. */
  first(length: number, final: boolean): TypedArray {
    const view = this.array.subarray(0, length);
    return final && this.array.length > length * MAX_SLACK ? view.slice() : view;
  }

  /**
   * For an array of bytes: writes `count` bits at bit `to`, from bit `from` of `source`, or else all ones.
   * Returns how many were zeros.
   */
  writeBits(budget: Budget, to: number, count: number, source?: Uint8Array, from = 0): number {
    const target = this.ensure(budget, bitmapBytes(to + count) + 1);
    const fromShift = from & 7;
    const toShift = to & 7;
    let read = from >>> 3;
    let write = to >>> 3;
    let carry = target[write] & ((1 << toShift) - 1);
    let zeros = 0;
    for (let left = count; left > 0; left -= 8, read++) {
      const mask = left < 8 ? (1 << left) - 1 : 0xff;
      let bits = mask;
      if (source) bits &= (source[read] | (read + 1 < source.length ? source[read + 1] << 8 : 0)) >> fromShift;
      for (let unset = bits ^ mask; unset !== 0; unset &= unset - 1) zeros++;
      target[write++] = carry | (bits << toShift);
      carry = bits >> (8 - toShift);
    }
    target[write] = carry;
    return zeros;
  }

  /** For an array of bytes: the first `count` bits. */
  firstBits(count: number, final: boolean): TypedArray {
    if (count % 8 === 0) return this.first(count / 8, final);
    // Later rows would change the last byte.
    const bitmap = this.array.slice(0, bitmapBytes(count));
    bitmap[bitmap.length - 1] &= (1 << (count % 8)) - 1;
    return bitmap;
  }
}
