import type { RecordBatch } from 'apache-arrow/recordbatch';
import { Schema } from 'apache-arrow/schema';
import type { Budget } from '../../../base/budget.js';
import { makeBatch } from '../../../column/arrow/batches.js';
import { Context } from '../../../engine/context.js';
import { runAsync } from '../../../engine/run.js';
import type { Scope } from '../../../engine/scope.js';
import type { Work } from '../../../engine/work.js';
import type { Gathered } from '../../../filter/selection.js';
import { Requests } from '../../sources/requests.js';
import type { Contents } from '../member.js';
import { boundsOf, mayHold, type Part } from './bounds.js';
import { constantColumn } from './conform.js';
import { readAhead } from './read-ahead.js';
import { type Query, readPart } from './read-part.js';

/** What a scan did. For diagnosis: the values may change between releases. */
export interface ScanStats {
  /** Requests for data, retries included. Footers are not counted. */
  requests: number;
  /** The bytes that those requests brought. */
  bytes: number;
  /** All the dataset's row groups. */
  rowGroups: number;
  /** Those that statistics or folders ruled out. */
  rowGroupsSkipped: number;
}

/** One pass over a dataset. */
export interface Scan extends Query {
  /** Rules out more row groups than the conditions do. */
  readonly prune?: ((scope: Scope, parts: Part[]) => Work<Part[]>) | undefined;
  readonly onStats?: ((stats: ScanStats) => void) | undefined;
}

function* chooseParts(scope: Scope, parts: Part[], { conditions, prune }: Scan): Work<Part[]> {
  const chosen: Part[] = [];
  for (const part of parts) {
    if (conditions.every(({ field, values }) => mayHold(boundsOf(part, field), values))) chosen.push(part);
    yield 0;
  }
  return prune ? yield* prune(scope, chosen) : chosen;
}

function* noRows(scope: Scope, { fields }: Query): Work<Gathered> {
  const columns = [];
  for (const field of fields) columns.push(yield* constantColumn(scope, field, null, 0));
  return { rows: 0, columns };
}

/** Yields the rows in order, in one batch or more. What a batch holds is not left reserved in `budget`. */
export async function* scanBatches(contents: Contents, scan: Scan, budget: Budget): AsyncGenerator<RecordBatch, void> {
  const schema = new Schema([...scan.fields]);
  const names = [...new Set([...scan.fields, ...scan.conditions.map(({ field }) => field)])].map(({ name }) => name);
  const requests = new Requests(budget, contents.retries);

  const work = async <T>(job: (scope: Scope) => Work<T>): Promise<T> => {
    const before = budget.held;
    try {
      return await new Context(budget).runAsync((scope) => runAsync(scope, job(scope)));
    } finally {
      budget.release(budget.held - before);
    }
  };

  const all = contents.members.flatMap((member) => member.footer.rowGroups.map((group) => ({ member, group })));
  const parts = await work((scope) => chooseParts(scope, all, scan));
  // An abort stops the requests at once, even while the caller is busy with a batch.
  const cancel = (): void => requests.cancel(budget.signal?.reason);
  budget.signal?.addEventListener('abort', cancel);
  try {
    let empty = true;
    for await (const { part, bytesOf } of readAhead(contents, parts, names, requests)) {
      for (const { rows, columns } of await work((scope) => readPart(scope, part, bytesOf, scan))) {
        budget.check();
        empty = false;
        yield makeBatch(schema, rows, columns);
      }
    }
    if (empty) yield makeBatch(schema, 0, (await work((scope) => noRows(scope, scan))).columns);
  } finally {
    budget.signal?.removeEventListener('abort', cancel);
    const { count, bytes } = requests;
    scan.onStats?.({ requests: count, bytes, rowGroups: all.length, rowGroupsSkipped: all.length - parts.length });
  }
}
