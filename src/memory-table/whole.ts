// Rows that make a block by themselves. Flat values are copied once, from the caller's buffer to their own, and
// only bitmaps and offsets pass through the kernels.

import { Data } from 'apache-arrow/data';
import { Field } from 'apache-arrow/schema';
import { Chunked } from '../column/arrow/chunked.js';
import { share } from '../column/arrow/share.js';
import { run } from '../engine/run.js';
import type { Scope } from '../engine/scope.js';
import { Growing, typed } from './growing.js';
import type { StoredShape } from './stored-shape.js';

/** The same offsets from 0, in a buffer of their own. */
function rebase(scope: Scope, offsets: Int32Array): Int32Array {
  if (offsets[0] === 0) return new Int32Array(offsets);
  const ptr = scope.copyOf(offsets);
  scope.setWord(ptr, 0, 0);
  scope.kernels.rebaseOffsets(ptr, offsets.length - 1, offsets[0]);
  return new Int32Array(scope.words(ptr, offsets.length));
}

/** Rows [from, to) of `data`, checked. Unless `copy`, flat values stay where they are. */
export function wholeColumn(
  scope: Scope,
  shape: StoredShape,
  data: Data,
  from: number,
  to: number,
  copy: boolean,
): Data {
  const { name, type, layout } = shape;
  if (layout !== 'fixed' && layout !== 'bytes') {
    const column = new Growing(shape);
    column.push(scope, shape.stage(scope, data, from, to));
    return column.view(true);
  }
  const shared = run(scope, share(scope, shape, new Chunked(new Field(name, type), [data]), from, to));
  const { values, valueOffsets: offsets, length } = shared;
  if (values.buffer !== data.values?.buffer) return shared;
  const [start, end] = offsets ? [offsets[0], offsets[length]] : [0, values.byteLength];
  const bytes = new Uint8Array(values.buffer, values.byteOffset + start, end - start);
  const buffers = [
    offsets && rebase(scope, offsets as Int32Array),
    typed(type.ArrayType, copy ? new Uint8Array(bytes) : bytes),
    shared.nullBitmap,
  ];
  return new Data(type, 0, length, shared.nullCount, buffers as Partial<Data['buffers']>);
}
