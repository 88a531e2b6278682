// Marks record which ids one side has, a byte for each, so that the other side can find its unmatched rows.

import { allocFilled } from '../../../engine/fill.js';
import type { Ptr } from '../../../engine/scope.js';
import { at, type Scope } from '../../../engine/scope.js';
import type { Work } from '../../../engine/work.js';
import { inSteps, task } from '../../../engine/work.js';

/** A mark for each of `count` ids, all clear. */
export function* createMarks(scope: Scope, count: number): Work<Ptr> {
  return (yield* allocFilled(scope, count + 1, 0)) + 1;
}

export function markIds(ids: Ptr, rows: number, marks: Ptr): Work<unknown> {
  return inSteps(rows, (row, count) => task('markIds', at(ids, row), count, marks));
}

/** A copy of `ids` in which those that are not marked are misses. */
export function* keepMarked(scope: Scope, ids: Ptr, rows: number, marks: Ptr): Work<Ptr> {
  const out = scope.alloc(rows * 4);
  yield* inSteps(rows, (row, count) => task('keepMarked', at(ids, row), count, marks, at(out, row)));
  return out;
}
