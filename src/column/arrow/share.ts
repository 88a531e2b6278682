import { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import { shared } from '../../engine/result-buffers.js';
import { bitmapBytes, type Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { isLarge, isView } from '../../types/traits.js';
import type { Shape } from '../resident.js';
import { hasNulls } from './append.js';
import { type Chunked, malformed, offsetSpan } from './chunked.js';
import { load } from './load.js';
import { store, storeValidity, viewAs } from './store.js';

/** The offsets checked between two checks of the limits. */
const STEP_ROWS = 2 ** 16;

function* checkOffsets(scope: Scope, name: string, data: Data, from: number, to: number): Work<void> {
  const ptr = scope.alloc((Math.min(to - from, STEP_ROWS) + 1) * 4);
  for (let row = from; row < to; row += STEP_ROWS) {
    const rows = Math.min(STEP_ROWS, to - row);
    const [start] = offsetSpan(data, row, row + rows);
    if (start < 0) malformed(name, 'its offsets point outside its buffer');
    scope.write(ptr, data.valueOffsets, row * 4, (rows + 1) * 4);
    if (!scope.kernels.rebaseOffsets(ptr, rows, start)) malformed(name, 'its offsets do not ascend');
    yield 0;
  }
}

function* view(scope: Scope, { name, type, layout, width }: Shape, data: Data, from: number, to: number): Work<Data> {
  const rows = to - from;
  let validity = 0;
  if (hasNulls(name, data)) {
    const firstBit = data.offset + from;
    const bits = scope.copyOf(data.nullBitmap.subarray(Math.floor(firstBit / 8), bitmapBytes(firstBit + rows)));
    validity = scope.alloc(bitmapBytes(rows));
    scope.kernels.appendBits(bits, firstBit % 8, rows, validity, 0, false);
  }
  const [nullCount, bitmap] = storeValidity(scope, validity, rows);
  if (layout === 'bytes') {
    yield* checkOffsets(scope, name, data, from, to);
    return new Data(type, 0, rows, nullCount, [data.valueOffsets.subarray(from, to + 1), data.values, bitmap]);
  }
  const values = viewAs(type.ArrayType, data.values, from * width, rows * width);
  return new Data(type, 0, rows, nullCount, [undefined, values, bitmap]);
}

function canView({ type, layout, width }: Shape, data: Data, to: number): boolean {
  if (data.typeId === Type.Null || to > data.length || !data.values) return false;
  if (layout === 'fixed') {
    return data.values.byteLength >= to * width && data.values.byteOffset % type.ArrayType.BYTES_PER_ELEMENT === 0;
  }
  return layout === 'bytes' && !isView(type) && !isLarge(type) && data.valueOffsets?.length > to;
}

/**
 * Rows [start, end) of a column as one checked Data of the peer's classes.
 * It shares the input's buffers where the rows lie in one flat chunk, and is a copy otherwise.
 * Shared buffers are never recycled, unless `lasting` is false, for Data that is used at once and dropped.
 */
export function* share(
  scope: Scope,
  shape: Shape,
  column: Chunked,
  start = 0,
  end = column.length,
  lasting = true,
): Work<Data> {
  const index = column.chunkAt(start);
  const first = column.starts[index];
  const scratch = scope.child();
  const shares = end > start && canView(shape, column.chunks[index], end - first);
  const data = shares
    ? yield* view(scratch, shape, column.chunks[index], start - first, end - first)
    : store(scratch, yield* load(scratch, shape, column, start, end));
  if (shares && lasting) shared.add(data.values.buffer).add((data.valueOffsets ?? data.values).buffer);
  scratch.close();
  return data;
}
