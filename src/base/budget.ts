import { DEFAULT_MAX_MEMORY } from '#platform';
import { Deadline } from './deadline.js';
import { fail } from './errors.js';
import type { Limits } from './limits.js';

/** One call's account of time, rows and memory against its {@link Limits}. */
export class Budget {
  readonly signal: AbortSignal | undefined;
  readonly maxMemory: number;
  readonly maxRows: number;
  /** Bytes held now. */
  held = 0;
  /** The most bytes held at once. */
  peak = 0;
  #rows = 0;
  /** Units of work done in all, and by the last check. */
  work = 0;
  #checkedWork = 0;
  readonly deadlines: Deadline[] = [];

  constructor({ timeout, deadline, signal, maxRows = Infinity, maxMemory = DEFAULT_MAX_MEMORY }: Limits = {}) {
    if (timeout !== undefined) this.deadlines.push(new Deadline(timeout));
    if (deadline) this.deadlines.push(deadline);
    this.signal = signal;
    this.maxRows = maxRows;
    this.maxMemory = maxMemory;
  }

  /** Counts units of work, which stand in for time where the clock stands still. deadline.ts defines the unit. */
  count(work: number): void {
    this.work += work;
  }

  /** Counts `work`, and throws if the call is aborted or out of time. */
  check(work = 0): void {
    this.count(work);
    this.signal?.throwIfAborted();
    for (const deadline of this.deadlines) {
      deadline.count(this.work - this.#checkedWork);
      deadline.check();
    }
    this.#checkedWork = this.work;
  }

  /** Counts rows of output, before they are made. */
  addRows(rows: number): void {
    this.#rows += rows;
    if (this.#rows > this.maxRows) {
      fail('LIMIT_EXCEEDED', `The output reaches ${this.#rows} rows, and maxRows is ${this.maxRows}.`);
    }
  }

  /** Whether `bytes` more would fit beside those held. */
  fits(bytes: number): boolean {
    return this.held + bytes <= this.maxMemory;
  }

  /** Whether so much is free that a few more MiB may be spent on speed. It never is under a Worker's default. */
  get hasPlenty(): boolean {
    return this.fits(2 ** 27);
  }

  /** Refuses `bytes` that would not fit beside those held. `what` starts the message. */
  expect(bytes: number, what = 'The call'): void {
    if (this.fits(bytes)) return;
    fail(
      'LIMIT_EXCEEDED',
      `${what} needs at least ${this.held + bytes} bytes, and maxMemory is ${this.maxMemory}. ` +
        'Raise it, take fewer columns, or stream the larger side.',
    );
  }

  /** Counts `bytes` as held, before they are allocated. Only a Scope calls this, because it also gives them back. */
  reserve(bytes: number, what?: string): void {
    this.expect(bytes, what);
    this.held += bytes;
    this.peak = Math.max(this.peak, this.held);
  }

  /** Counts `bytes` as no longer held. */
  release(bytes: number): void {
    this.held -= bytes;
  }

  /** Forgets the rows counted, for a call that begins again. Its time runs on. */
  startOver(): void {
    this.#rows = 0;
  }
}
