import { ArrowJoinError, fail } from '../../../base/errors.js';

/** Reports a fault in a file's bytes. {@link blame} adds the file's name. */
export function damaged(reason: string): never {
  return fail('BAD_DATA', `${reason}.`);
}

/** Thrown for a file that is past one of the stated limits. {@link blame} makes it a LIMIT_EXCEEDED. */
export class PastLimit extends Error {}

/**
 * Runs code that reads a file's bytes, and makes whatever goes wrong a BAD_DATA that names `place`. Readers lean on
 * this: a DataView's RangeError is their check against reading past the end. Other codes, and aborts, pass.
 */
export function blame<T>(place: string, read: () => T, signal?: AbortSignal): T {
  try {
    return read();
  } catch (error) {
    if (signal?.aborted) throw signal.reason;
    if (error instanceof PastLimit) fail('LIMIT_EXCEEDED', `Cannot read ${place}: ${error.message}.`);
    const ours = error instanceof ArrowJoinError;
    if (ours && error.code !== 'BAD_DATA') throw error;
    const { message } = error as Error;
    return fail('BAD_DATA', `Cannot read ${place}: ${ours ? message : `it is damaged (${message}).`}`, error);
  }
}

/** `value`, which a file gave as a count, a size or a position, if it is a whole number from 0 to `max`. */
export function natural(value: unknown, what: string, max = Number.MAX_SAFE_INTEGER): number {
  const number = typeof value === 'bigint' ? Number(value) : value;
  if (typeof number !== 'number' || !Number.isInteger(number) || number < 0 || number > max) {
    damaged(`${what} is missing or out of range`);
  }
  return number;
}
