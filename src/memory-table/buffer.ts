import type { Budget } from '../base/budget.js';

/** A finished buffer is copied to its exact size when it is more than this many times too large. */
const MAX_SLACK = 1.25;
const NO_BYTES = new Uint8Array(0);

/** An ordinary buffer that doubles. Growth leaves earlier views as they were. */
export class GrowingBuffer {
  bytes: Uint8Array = NO_BYTES;
  /** The size to take at the first growth, where it can be foreseen. */
  expected = 0;

  /** Makes it at least `size` bytes long. */
  ensure(budget: Budget, size: number): Uint8Array {
    if (size <= this.bytes.length) return this.bytes;
    const capacity = Math.ceil(Math.max(size, this.bytes.length * 2, this.expected) / 8) * 8;
    budget.expect(capacity);
    const larger = new Uint8Array(capacity);
    larger.set(this.bytes);
    this.bytes = larger;
    return larger;
  }

  /** The first `size` bytes. With `final`, they hold on to little spare room. */
  first(size: number, final: boolean): Uint8Array {
    const view = this.bytes.subarray(0, size);
    return final && this.bytes.length > size * MAX_SLACK ? new Uint8Array(view) : view;
  }
}
