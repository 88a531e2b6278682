// Boundaries at a table's quantiles. A sample proposes candidates, and the search kernel counts every row against them.
import type { Data } from 'apache-arrow/data';
import type { Chunked } from '../column/arrow/chunked.js';
import { share } from '../column/arrow/share.js';
import { FrameColumn } from '../column/frame-column.js';
import { scalarAt } from '../column/plain/scalars.js';
import { shapeOf } from '../column/shape.js';
import type { Scope } from '../engine/scope.js';
import type { Work } from '../engine/work.js';
import { compareKeys, type Key, sortDistinct } from '../keys/order.js';
import { valueType } from '../types/traits.js';
import { KeySpace } from './key-space.js';

/** With this many, the chance that a range of distinct keys is a tenth over the mean is under one in 10^9. */
const CANDIDATES_PER_RANGE = 128;
/** Sorting this many is quick, and makes the cuts of a small table exact. */
const LEAST_CANDIDATES = 2 ** 14;

/** One row from each of `count` equal stretches, at a place that follows no pattern the data could share. */
export function sampleRows(rows: number, count: number): number[] {
  return Array.from({ length: count }, (_, i) => {
    const [start, end] = [Math.floor((i * rows) / count), Math.floor(((i + 1) * rows) / count)];
    const mixed = Math.imul(i + 1, 0x9e3779b1);
    return start + ((Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 1) % (end - start));
  });
}

/** The keys of some `rows`, which ascend. */
function* keysAt(scope: Scope, columns: readonly Chunked[], rows: readonly number[]): Work<Key[]> {
  const checked: Data[][] = [];
  for (const column of columns) {
    const shape = yield* shapeOf(scope, column);
    const chunks: Data[] = [];
    for (let i = 0; i < column.chunks.length; i++) {
      chunks.push(yield* share(scope, shape, column, column.starts[i], column.starts[i + 1]));
    }
    checked.push(chunks);
  }
  return rows.map((row) =>
    columns.map((column, i) => {
      const chunk = column.chunkAt(row);
      return scalarAt(checked[i][chunk], row - column.starts[chunk]);
    }),
  );
}

/** For each of the ascending `candidates`, how many rows are below it. */
function* countBelow(scope: Scope, columns: readonly Chunked[], candidates: readonly Key[]): Work<number[]> {
  const types = columns.map(({ type }) => valueType(type));
  const counts = scope.filled((candidates.length + 2) * 4, 0);
  const keys = columns.map((column) => FrameColumn.of(scope, column));
  yield* new KeySpace(types, candidates).locate(scope, keys, (ranges, _, rows) =>
    scope.kernels.countIds(ranges, rows, counts),
  );
  let total = 0;
  return candidates.map((_, i) => {
    total += scope.word(counts, i + 1);
    return total;
  });
}

/** At most `ranges - 1` ascending keys that cut the rows into nearly equal parts, none of them empty. */
export function* quantiles(scope: Scope, columns: readonly Chunked[], ranges: number): Work<Key[]> {
  const rows = columns[0].length;
  const count = Math.min(rows, Math.max(LEAST_CANDIDATES, ranges * CANDIDATES_PER_RANGE));
  const sample = yield* keysAt(scope, columns, sampleRows(rows, count));
  const candidates = sortDistinct(sample, compareKeys);
  const below = candidates.length === rows ? [...candidates.keys()] : yield* countBelow(scope, columns, candidates);
  const chosen = new Set<Key>();
  for (let range = 1, i = 0; range < ranges; range++) {
    const target = (range * rows) / ranges;
    while (below[i] === 0 || Math.abs(below[i + 1] - target) < Math.abs(below[i] - target)) i++;
    if (i < candidates.length) chosen.add(candidates[i]);
  }
  return [...chosen];
}
