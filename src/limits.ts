import { DEFAULT_MAX_MEMORY } from '#platform';
import { Deadline } from './deadline.js';
import { ArrowJoinError, fail } from './errors.js';
import { AMOUNT, type Rules } from './options.js';

/** What any call may be limited by. Limits end with their call. */
export interface Limits {
  /** Milliseconds from the call. Fractions count, and 0 has already expired. */
  timeout?: number;
  /** One budget of time shared by several calls. With `timeout` too, the earlier wins. */
  deadline?: Deadline;
  /** An abort throws `signal.reason`. */
  signal?: AbortSignal;
  /** The most rows of output. */
  maxRows?: number;
  /** Bytes of working memory plus output that the call may hold: 64 MiB in Workers and 2 GiB elsewhere by default. */
  maxMemory?: number;
}

/** The rules for the options in {@link Limits}. */
export const LIMIT_RULES: Rules = {
  timeout: AMOUNT,
  deadline: [(value) => value instanceof Deadline, 'a Deadline'],
  signal: [(value) => typeof (value as AbortSignal | null)?.throwIfAborted === 'function', 'an AbortSignal'],
  maxRows: AMOUNT,
  maxMemory: AMOUNT,
};

/** The most rows in one input, or in one result that is not streamed: row numbers are 32-bit and signed. */
export const MAX_ROWS = 2 ** 31 - 1;
/** The most columns in one input. */
export const MAX_COLUMNS = 16_384;
/** The most columns in one key. */
export const MAX_KEY_COLUMNS = 32;
/** The most levels of lists, structs, maps, unions and dictionaries in one type. */
export const MAX_NESTING = 64;

/** A longer delay overflows a timer, which then fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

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
  readonly #deadlines: Deadline[] = [];

  constructor({ timeout, deadline, signal, maxRows = Infinity, maxMemory = DEFAULT_MAX_MEMORY }: Limits = {}) {
    if (timeout !== undefined) this.#deadlines.push(new Deadline(timeout));
    if (deadline) this.#deadlines.push(deadline);
    this.signal = signal;
    this.maxRows = maxRows;
    this.maxMemory = maxMemory;
  }

  /** Milliseconds left, or Infinity. */
  get remaining(): number {
    return Math.min(...this.#deadlines.map((deadline) => deadline.remaining));
  }

  /** Throws if the call is aborted or out of time. `rows` is the work done since the last check. */
  check(rows = 0): void {
    this.signal?.throwIfAborted();
    for (const deadline of this.#deadlines) {
      deadline.count(rows);
      deadline.check();
    }
  }

  /** Counts rows of output, before they are made. */
  addRows(rows: number): void {
    this.#rows += rows;
    if (this.#rows > this.maxRows) {
      fail('LIMIT_EXCEEDED', `The output reaches ${this.#rows} rows, and maxRows is ${this.maxRows}.`);
    }
  }

  /** Refuses `bytes` that would not fit beside those held. `what` starts the message. */
  expect(bytes: number, what = 'The call'): void {
    if (this.held + bytes <= this.maxMemory) return;
    fail(
      'LIMIT_EXCEEDED',
      `${what} needs at least ${this.held + bytes} bytes, and maxMemory is ${this.maxMemory}. ` +
        'Raise it, take fewer columns, or stream the larger side.',
    );
  }

  /** Counts `bytes` as held, before they are allocated. */
  reserve(bytes: number, what?: string): void {
    this.expect(bytes, what);
    this.held += bytes;
    this.peak = Math.max(this.peak, this.held);
  }

  /** Counts `bytes` as no longer held. */
  release(bytes: number): void {
    this.held -= bytes;
  }

  /** Forgets the rows and memory counted, for a call that begins again. Its time runs on. */
  startOver(): void {
    this.#rows = 0;
    this.held = 0;
  }

  /** Waits for `pending`, but not past the deadline, an abort or `idleTimeout` milliseconds. Leaves no timer behind. */
  wait<T>(pending: T | PromiseLike<T>, idleTimeout = Infinity): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      let unwatch = (): void => {};
      Promise.resolve(pending).then(
        (value) => {
          unwatch();
          resolve(value);
        },
        (error) => {
          unwatch();
          reject(error);
        },
      );
      this.check();
      unwatch = this.watch(reject, idleTimeout);
    });
  }

  /**
   * Calls `onStop` once, with the error, at the deadline, on an abort or after `idleTimeout` milliseconds.
   * Returns the function that ends the watch.
   */
  watch(onStop: (error: unknown) => void, idleTimeout = Infinity): () => void {
    const { signal } = this;
    const unwatch = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
    };
    const stop = (error: unknown): void => {
      unwatch();
      onStop(error);
    };
    const onAbort = (): void => stop(signal?.reason);

    let delay = idleTimeout;
    let first: Deadline | undefined;
    for (const deadline of this.#deadlines) {
      const { remaining } = deadline;
      if (remaining <= delay) [delay, first] = [remaining, deadline];
    }
    const onTime = (): void =>
      stop(
        first?.expired() ??
          new ArrowJoinError('TIMEOUT_EXCEEDED', `The other end was idle for ${idleTimeout} ms, the idleTimeout.`),
      );
    const timer = delay <= MAX_TIMER_MS ? setTimeout(onTime, Math.ceil(delay)) : undefined;
    signal?.addEventListener('abort', onAbort);
    return unwatch;
  }
}
