import type { Chunked } from '../arrow/chunked.js';
import { scalarAt } from '../arrow/scalars.js';
import { plainValue } from '../arrow/to-rows.js';
import { fail, show } from '../errors.js';
import type { Scope } from '../wasm/scope.js';
import type { Work } from '../wasm/work.js';
import { indexKeys } from './match.js';
import type { JoinOptions } from './options.js';
import { Tracker } from './tracker.js';

/** Whether `validate` calls a side `1`. */
export function mustBeUnique({ validate }: JoinOptions, side: 'left' | 'right'): boolean {
  return validate?.[side === 'left' ? 0 : 2] === '1';
}

function showKey(column: Chunked, row: number): string {
  const chunk = column.chunkAt(row);
  return `${show(column.name)} = ${show(plainValue(scalarAt(column.chunks[chunk], row - column.starts[chunk]), column.type))}`;
}

/** Refuses a side that repeats a key, and names the key. Keys that can match nothing don't count. */
export function* checkUnique(
  scope: Scope,
  keys: readonly Chunked[],
  side: 'left' | 'right',
  options: JoinOptions,
): Work<void> {
  const inner = scope.child();
  const { ids, unique } = yield* indexKeys(inner, keys, { nullsEqual: options.nullsEqual }, new Tracker());
  if (!unique) {
    const row = inner.kernels.firstRepeat(ids, keys[0].length);
    const key = keys.map((column) => showKey(column, row)).join(', ');
    fail(
      'VALIDATION_FAILED',
      `The join is not ${options.validate}: the ${side} table has ${key} in both row ${inner.word(ids, row)} and row ${row}.`,
    );
  }
  inner.close();
}
