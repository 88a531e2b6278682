// What the fuzzer's kinds of input share.
import { ArrowJoinError, toRows } from 'arrow-join';

/** The limits of every call that takes any. */
export const LIMITS = { maxMemory: 2 ** 24 };
/** Numbers that sit on the edges of checks. */
export const EXTREMES = [0, 1, -1, -8, 2, 13, 127, 255, 2 ** 16, 2 ** 24, 2 ** 30, 2 ** 31 - 1, -(2 ** 31)];
/** A result with more rows than this is not read back. */
const READ_ROWS = 10_000;

export const pick = (next, items) => items[next(items.length)];

/** Reads a result back. What the package gave out must be sound, so here even BAD_DATA is a fault. */
export function readBack(table) {
  try {
    return table.numRows <= READ_ROWS ? toRows(table) : undefined;
  } catch (error) {
    if (error.code === 'LIMIT_EXCEEDED') return undefined;
    throw new Error(`A result is unsound: ${error.message}`, { cause: error });
  }
}

/** Whether `error` is a proper refusal. A trap is not one, however it is wrapped. */
export function isRefusal(error) {
  return error instanceof ArrowJoinError && !(error.cause instanceof WebAssembly.RuntimeError);
}

/** A copy of `bytes` with a few changes at or after `start`: to a byte, a bit, a word, a run or the length. */
export function damageBytes(next, original, start = 0) {
  let bytes = Buffer.from(original);
  for (let changes = 1 + next(3); changes > 0 && bytes.length >= start + 8; changes--) {
    const place = () => start + next(bytes.length - start);
    const [at, way] = [place(), next(20)];
    if (way < 8) bytes[at] = pick(next, [0, 127, 255, next(16), next(256)]);
    else if (way < 11) bytes[at] ^= 1 << next(8);
    else if (way < 17) bytes.writeInt32LE(pick(next, EXTREMES), Math.min(at - (at % 4), bytes.length - 4));
    else if (way < 19) bytes.copy(bytes, place(), at, at + 1 + next(32));
    else bytes = Buffer.concat([bytes.subarray(0, at), bytes.subarray(place())]);
  }
  return bytes;
}
