import type { RecordBatch } from 'apache-arrow/recordbatch';
import type { Table } from 'apache-arrow/table';
import { makeTable } from '../../arrow/batches.js';
import { rangeBytes } from '../../arrow/chunked.js';
import type { Budget } from '../../limits.js';
import type { Contents } from '../member.js';
import { type Scan, scanBatches } from './scan.js';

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
    budget.reserve(Math.ceil(rangeBytes(batch.data, 0, batch.numRows)), 'The output');
    batches.push(batch);
  }
  return makeTable(batches[0].schema, batches);
}
