import { Budget } from '../../base/budget.js';

/** The rows handled between two checks of the limits. Few, because a row may cost a call of the user's code. */
export const STEP_ROWS = 1024;
/** About what the JavaScript heap spends on an object or an array, and on each value in one. */
export const OBJECT_BYTES = 32;
export const SLOT_BYTES = 8;

/** Making an ArrayBuffer costs as much as joining some dozens of rows, so small arrays are cut from a shared one. */
const SHARED_BYTES = 2 ** 15;
let shared: ArrayBuffer | undefined;
let sharedUsed = 0;

/**
 * The limits of a call on plain rows. All its memory is the garbage collector's, so it needs no arena and gives nothing
 * back: it only adds up what it is about to allocate.
 */
export class RowBudget extends Budget {
  #allocated = 0;

  /** Whether `bytes` more would fit. */
  allows(bytes: number): boolean {
    return this.fits(this.#allocated + bytes);
  }

  /** Counts `bytes` before they are allocated. `what` starts the message if they don't fit. */
  charge(bytes: number, what?: string): void {
    this.#allocated += bytes;
    this.expect(this.#allocated, what);
  }

  /** An array of zeros. No part of the shared buffer is given out twice. */
  integers(length: number): Int32Array {
    const bytes = length * 4;
    this.charge(bytes);
    if (bytes > SHARED_BYTES / 4) return new Int32Array(length);
    if (!shared || sharedUsed + bytes > SHARED_BYTES) {
      shared = new ArrayBuffer(SHARED_BYTES);
      sharedUsed = 0;
    }
    sharedUsed += bytes;
    return new Int32Array(shared, sharedUsed - bytes, length);
  }

  /** Checks the limits before the step that starts at row `from` of `rows`, and gives the row at which it ends. */
  step(from: number, rows: number, stepRows = STEP_ROWS): number {
    this.check(from === 0 ? 0 : stepRows);
    return Math.min(rows, from + stepRows);
  }
}
