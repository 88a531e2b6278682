import { Deadline } from './deadline.js';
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
