import type { Budget } from '../../../base/budget.js';

/**
 * The memory for decoding one row group. Every allocation whose size a file chooses is counted here first.
 * What is still counted when the row group is done, the scan releases.
 */
export class Workspace {
  readonly budget: Budget;
  /** Starts the message when memory runs out. */
  readonly what: string;
  #scratch: Int32Array = new Int32Array(0);

  constructor(budget: Budget, what: string) {
    this.budget = budget;
    this.what = what;
  }

  reserve(bytes: number): void {
    this.budget.reserve(bytes, this.what);
  }

  /** New zeroed bytes, padded so that any typed array can view them. */
  bytes(length: number): Uint8Array {
    this.reserve(length);
    return new Uint8Array(new ArrayBuffer(Math.ceil(length / 8) * 8), 0, length);
  }

  /** New zeroed 32-bit integers. */
  ints(length: number): Int32Array {
    this.reserve(length * 4);
    return new Int32Array(length);
  }

  /** Integers that the next call overwrites. Kept from page to page, since fresh memory is slow to touch. */
  scratch(length: number): Int32Array {
    if (length > this.#scratch.length) {
      this.budget.release(this.#scratch.byteLength);
      this.#scratch = this.ints(length);
    }
    return this.#scratch.subarray(0, length);
  }
}
