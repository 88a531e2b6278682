import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { isView } from '../../types/traits.js';
import { Resident, type Shape } from '../resident.js';
import { append, reserve } from './append.js';
import type { Chunked } from './chunked.js';

/** The bytes copied between two checks of the limits: a millisecond or two, even into pages never touched. */
const STEP_BYTES = 2 ** 21;
/** The chunks appended between two checks. */
const STEP_CHUNKS = 1024;

/** Copies rows [start, end) of a column into the arena. */
export function* load(scope: Scope, shape: Shape, from: Chunked, start = 0, end = from.length): Work<Resident> {
  const column = new Resident(shape);
  const rows = end - start;
  const bytes = from.bytes(start, end);
  reserve(scope, column, rows, shape.layout === 'bytes' && !isView(from.type) ? Math.max(0, bytes - 4 * rows) : 0);
  const step = Math.ceil(rows / Math.max(1, Math.ceil(bytes / STEP_BYTES)));
  for (let row = start; row < end; ) {
    const next = Math.min(end, row + step, from.starts[from.chunkAt(row) + STEP_CHUNKS] ?? end);
    from.each(row, next, (data, first, last) => append(scope, column, data, first, last));
    row = next;
    if (row < end) yield 0;
  }
  return column;
}
