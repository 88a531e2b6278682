import type { FrameColumn } from '../../column/frame-column.js';
import type { Indices } from '../../column/take.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { indexKeys } from '../../join/match/equal/key-ids.js';
import { Tracker } from '../../join/tracker.js';

/** The first of each set of rows that a join on `keys` would call equal. */
export function* distinctRows(scope: Scope, keys: FrameColumn[]): Work<Indices> {
  const { ids, unique } = yield* indexKeys(scope, keys, { nullsEqual: true }, new Tracker());
  const firsts = scope
    .words(ids, keys[0].length)
    .map((id, row) => (unique || id === row ? row : -1))
    .filter((row) => row >= 0);
  return { ptr: scope.copyOf(firsts), rows: firsts.length, padded: false };
}
