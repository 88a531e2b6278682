import type { RecordBatch } from 'apache-arrow/recordbatch';
import type { Table } from 'apache-arrow/table';
import type { Budget } from '../../../base/budget.js';
import { makeTable } from '../../../column/arrow/batches.js';
import { rangeBytes } from '../../../column/arrow/chunked.js';
import type { Contents } from '../member.js';
import { type Scan, scanBatches } from './scan.js';

/** Counts a batch as held, and returns its bytes. `what` starts the message if it doesn't fit. */
export function reserveBatch(budget: Budget, { data }: RecordBatch, what: string): number {
  const bytes = Math.ceil(rangeBytes(data, 0, data.length));
  budget.reserve(bytes, what);
  return bytes;
}

/** Gathers a scan into one Table, whose bytes stay reserved in `budget`. `onRows` hears of each batch's rows. */
export async function readTable(
  contents: Contents,
  scan: Scan,
  budget: Budget,
  onRows?: (rows: number) => void,
): Promise<Table> {
  const batches: RecordBatch[] = [];
  for await (const batch of scanBatches(contents, scan, budget)) {
    onRows?.(batch.numRows);
    reserveBatch(budget, batch, 'The output');
    batches.push(batch);
  }
  return makeTable(batches[0].schema, batches);
}
