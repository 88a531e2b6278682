import { Data } from 'apache-arrow/data';
import { RecordBatch } from 'apache-arrow/recordbatch';
import type { Schema } from 'apache-arrow/schema';
import { Table } from 'apache-arrow/table';
import { Struct } from 'apache-arrow/type';

const NO_BYTES = new Uint8Array(0);

/**
 * A RecordBatch of columns that are known to match `schema`.
 * It goes round the constructor, which rebuilds the schema for every batch, in time quadratic in its columns,
 * and merges fields of one name. A test holds the two to the same properties.
 */
export function makeBatch(schema: Schema, rows: number, columns: Data[]): RecordBatch {
  const batch = Object.create(RecordBatch.prototype);
  batch.schema = schema;
  batch.data = new Data(new Struct(schema.fields), 0, rows, 0, [undefined, undefined, NO_BYTES], columns);
  batch._metadata = new Map();
  return batch;
}

/**
 * A Table of batches that all have `schema`, and share one dictionary in each column.
 * It goes round the constructor too, whose search of its arguments costs as much as a small join's kernels.
 */
export function makeTable(schema: Schema, batches: readonly RecordBatch[]): Table {
  const offsets = new Uint32Array(batches.length + 1);
  for (let i = 0; i < batches.length; i++) offsets[i + 1] = offsets[i] + batches[i].data.length;
  const table = Object.create(Table.prototype);
  table.schema = schema;
  table.batches = batches.slice();
  table._offsets = offsets;
  return table;
}
