// Marks record which ids one side has, a byte for each, so that the other side can find its unmatched rows.

import { allocFilled } from '../../../engine/fill.js';
import type { Ptr } from '../../../engine/scope.js';
import { at, type Scope } from '../../../engine/scope.js';
import type { Work } from '../../../engine/work.js';
import { task } from '../../../engine/work.js';

/** The ids handled between two checks of the limits. */
const STEP_ROWS = 2 ** 16;

/** A mark for each of `count` ids, all clear. */
export function* createMarks(scope: Scope, count: number): Work<Ptr> {
  return (yield* allocFilled(scope, count + 1, 0)) + 1;
}

export function* markIds(ids: Ptr, rows: number, marks: Ptr): Work<void> {
  for (let row = 0; row < rows; row += STEP_ROWS)
    yield task('markIds', at(ids, row), Math.min(STEP_ROWS, rows - row), marks);
}

/** A copy of `ids` in which those that are not marked are misses. */
export function* keepMarked(scope: Scope, ids: Ptr, rows: number, marks: Ptr): Work<Ptr> {
  const out = scope.alloc(rows * 4);
  for (let row = 0; row < rows; row += STEP_ROWS) {
    yield task('keepMarked', at(ids, row), Math.min(STEP_ROWS, rows - row), marks, at(out, row));
  }
  return out;
}
