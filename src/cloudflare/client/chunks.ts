import type { RecordBatch } from 'apache-arrow/recordbatch';
import type { Schema } from 'apache-arrow/schema';
import { pull } from '../../base/pull.js';
import type { TableLike } from '../../column/table/table-like.js';
import { Repacker } from '../../io/ipc/repacker.js';
import { isStream, open } from '../../io/ipc/sources.js';
import { conform, inputOf, isBlank, readInput } from '../../memory-table/input.js';
import { inScope } from '../../memory-table/insert.js';
import { LEAST_ROW_BYTES } from '../protocol/blocks.js';
import type { Call } from '../protocol/call.js';

/** The rows of an insert or an upsert. */
export type Rows = TableLike | AsyncIterable<TableLike>;

/** The rows as checked batches of the table's columns, of about `bytes` each. `last` is true where no more can follow. */
export async function* chunksOf(
  { budget, output }: Call,
  rows: Rows,
  schema: Schema,
  bytes: number,
): AsyncGenerator<{ batch: RecordBatch; last: boolean }> {
  const chunks = new Repacker(budget, { blockRows: Math.ceil(bytes / LEAST_ROW_BYTES), blockBytes: bytes }, 'copy');
  for await (const table of pull(open((isStream(rows) ? rows : [rows]) as Iterable<TableLike>), budget)) {
    const read = inScope(budget, (scope) => readInput(scope, table, schema));
    if (isBlank(read)) continue;
    const { blocks } = conform(read, schema.fields, true);
    output.addRows(blocks.reduce((total, block) => total + block.rows, 0));
    for (const { batch } of chunks.push({ ...inputOf(schema, []), blocks })) yield { batch, last: false };
  }
  for (const { batch } of chunks.flush()) yield { batch, last: true };
}
