// What each kind of join does with the ids.
import { type Groups, groupRows } from '../arrow/groups.js';
import type { Ptr, Scope } from '../wasm/scope.js';
import type { Work } from '../wasm/work.js';
import { type Input, keySources } from './input.js';
import { matchKeys } from './match.js';
import { filtersLeft, type JoinOptions, keepsRight } from './options.js';
import { createMarks, keepMarked, markIds, type Pairing } from './pairs.js';
import { planBuild } from './plan.js';
import type { Tracker } from './tracker.js';
import { checkUnique, mustBeUnique } from './validate.js';

/** The pairing in which the left drives. */
export function leftPairing(ids: Ptr, rows: number, groups: Groups | undefined, options: JoinOptions): Pairing {
  const { how } = options;
  const keep = how === 'anti' ? 'misses' : how === 'left' || how === 'full' ? 'all' : 'hits';
  return { side: 'left', ids, rows, keep, groups: filtersLeft(options) ? undefined : groups };
}

/** The pairing that gives one side's rows whose ids are not marked, with nothing beside them. */
export function* unmatched(scope: Scope, side: Pairing['side'], ids: Ptr, rows: number, marks: Ptr): Work<Pairing> {
  return { side, ids: yield* keepMarked(scope, ids, rows, marks), rows, keep: 'misses' };
}

function* marked(scope: Scope, ids: Ptr, rows: number, count: number): Work<Ptr> {
  const marks = yield* createMarks(scope, count);
  yield* markIds(ids, rows, marks);
  return marks;
}

/**
 * Matches two tables. The output is that of each pairing in turn.
 * `byPlace` says whether right rows that need grouping may be given by their places in the groups.
 */
export function* pairTables(
  scope: Scope,
  left: Input,
  right: Input,
  options: JoinOptions,
  tracker: Tracker,
  byPlace?: () => boolean,
): Work<Pairing[]> {
  const build = planBuild(left.numRows, right.numRows, options.build);
  tracker.build = build;
  const probe = build === 'left' ? 'right' : 'left';
  const inputs = { left, right };
  const keys = { left: keySources(scope, left), right: keySources(scope, right) };
  const needed = build === 'left' || keepsRight(options);
  const matched = yield* matchKeys(scope, { build: keys[build], probe: keys[probe] }, options, needed, tracker);
  for (const side of ['left', 'right'] as const) {
    if (mustBeUnique(options, side) && !(side === build && matched.unique))
      yield* checkUnique(scope, keys[side], side, options);
  }

  const ids = { left: matched.probeIds, right: matched.probeIds, [build]: matched.ids };
  const count = inputs[build].numRows;
  const marksOf = (side: Pairing['side']): Work<Ptr> => marked(scope, ids[side], inputs[side].numRows, count);
  const idIsRow = (side: Pairing['side']): boolean => side === build && matched.unique;

  const pairings: Pairing[] = [];
  if (filtersLeft(options)) {
    const found =
      build === 'left' ? yield* keepMarked(scope, ids.left, left.numRows, yield* marksOf('right')) : ids.left;
    pairings.push(leftPairing(found, left.numRows, undefined, options));
  } else if (options.order === 'any' && build === 'left' && !keepsRight(options)) {
    // The larger side drives, so it is neither sorted nor gathered at random.
    pairings.push({
      side: 'right',
      ids: ids.right,
      rows: right.numRows,
      keep: 'hits',
      groups: idIsRow('left') ? undefined : yield* groupRows(scope, ids.left, left.numRows, count),
    });
    if (options.how === 'left')
      pairings.push(yield* unmatched(scope, 'left', ids.left, left.numRows, yield* marksOf('right')));
  } else {
    // Before the grouping, which may write over the right's ids.
    const rest = keepsRight(options)
      ? [yield* unmatched(scope, 'right', ids.right, right.numRows, yield* marksOf('left'))]
      : [];
    const groups = idIsRow('right')
      ? undefined
      : yield* groupRows(scope, ids.right, right.numRows, count, byPlace?.() ? 'places' : 'rows');
    pairings.push(leftPairing(ids.left, left.numRows, groups, options), ...rest);
  }
  tracker.lap('probe');
  return pairings;
}
