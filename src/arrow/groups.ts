import { at, type Ptr, type Scope } from '../wasm/scope.js';
import { allocFilled, task, type Work } from '../wasm/work.js';

/** The ids handled between two checks of the limits. */
const STEP_ROWS = 2 ** 16;

/** Row numbers sorted by id: group `id` is `rows[bounds[id] .. bounds[id + 1])`, ascending. Group -1 is empty. */
export interface Groups {
  readonly bounds: Ptr;
  readonly rows: Ptr;
  /** The rows in the largest group. */
  readonly largest: number;
}

/** Groups `rows` row numbers by their ids, which are below `count`, or -1 for none. */
export function* groupRows(scope: Scope, ids: Ptr, rows: number, count: number): Work<Groups> {
  const bounds = at(yield* allocFilled(scope, (count + 2) * 4, 0), 1);
  for (let row = 0; row < rows; row += STEP_ROWS) {
    yield task('countIds', at(ids, row), Math.min(STEP_ROWS, rows - row), bounds);
  }
  const state = scope.filled(8, 0);
  scope.setWord(state, 0, scope.word(bounds));
  scope.setWord(bounds, 0, 0);
  for (let id = 0; id < count; id += STEP_ROWS) {
    yield task('accumulateCounts', at(bounds, id + 1), Math.min(STEP_ROWS, count - id), state);
  }
  const sorted = scope.alloc(rows * 4);
  for (let row = 0; row < rows; row += STEP_ROWS) {
    const step = Math.min(STEP_ROWS, rows - row);
    yield task('scatterRows', at(ids, row), step, row, bounds, sorted);
    yield step;
  }
  scope.kernels.closeGroups(bounds);
  return { bounds, rows: sorted, largest: scope.word(state, 1) };
}
