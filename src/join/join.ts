import type { RecordBatch } from 'apache-arrow/recordbatch';
import type { Table } from 'apache-arrow/table';
import { makeTable } from '../arrow/batches.js';
import type { TableLike } from '../arrow/input.js';
import { fail } from '../errors.js';
import { type Budget, MAX_ROWS } from '../limits.js';
import type { Scope } from '../wasm/scope.js';
import { forEach, type Work } from '../wasm/work.js';
import { JoinCall } from './call.js';
import { canGroupRight, Emitter, emptyBatch } from './emit.js';
import type { JoinIndex } from './join-index.js';
import { JOIN_RULES, type JoinOptions } from './options.js';
import { chooseColumns, describeOutput } from './output.js';
import { pairsOf, type Span } from './pairs.js';

/** Refuses an output that is too large, before any of it is made. */
export function admitOutput(budget: Budget, rows: number, leastBytes: number): void {
  budget.addRows(rows);
  if (rows > MAX_ROWS) {
    fail(
      'LIMIT_EXCEEDED',
      `The join gives ${rows} rows, and a table holds ${MAX_ROWS}. Check the keys, or use joinStream.`,
    );
  }
  budget.expect(leastBytes, `The join gives ${rows} rows, and`);
}

function* gatherSpan(
  scope: Scope,
  emitter: Emitter,
  span: Span,
  batches: RecordBatch[],
  onDone: (pairs: number) => void,
): Work<void> {
  const pairs = yield* pairsOf(scope, emitter.counted, span);
  for (let done = 0; done < span.pairs; ) {
    const batch = yield* emitter.batch(scope, span, pairs, done);
    batches.push(batch);
    done += batch.numRows;
  }
  onDone(span.pairs);
}

/** The steps of a whole join: read, match, count, gather. */
export function* joinTables(scope: Scope, call: JoinCall, table: TableLike): Work<Table> {
  const { options, tracker } = call;
  const [left, right] = yield* call.readInputs(scope, table);
  const output = yield* describeOutput(scope, chooseColumns(left, right, options), left, options);
  tracker.lap('gather');

  const emitters: Emitter[] = [];
  for (const pairing of yield* call.pair(scope, left, right, options, () => canGroupRight(scope, output)))
    emitters.push(yield* Emitter.count(scope, output, pairing));
  const total = emitters.reduce((rows, { counted }) => rows + counted.total, 0);
  admitOutput(
    scope.budget,
    total,
    emitters.reduce((bytes, { leastBytes }) => bytes + leastBytes, 0),
  );
  tracker.lap('probe');

  const batches: RecordBatch[] = [];
  const advance = (pairs: number): void => tracker.advance((pairs / total) * tracker.inputRows);
  for (const emitter of emitters) {
    const spans = [...(yield* emitter.open(scope))];
    const bySpan = spans.map((): RecordBatch[] => []);
    yield* forEach(scope, spans.length, (scratch, i) => gatherSpan(scratch, emitter, spans[i], bySpan[i], advance));
    for (const some of bySpan) for (const batch of some) batches.push(batch);
  }
  const result = makeTable(output.schema, batches.length > 0 ? batches : [emptyBatch(scope, output)]);
  call.report(scope, left.numRows, right.numRows, total);
  return result;
}

/**
 * Joins two tables on equal keys. The output has the left's columns and then the right's; its rows are in the left's
 * order, each one's matches in the right's order, and then the unmatched right rows.
 */
export function join(left: TableLike, right: TableLike | JoinIndex, options: JoinOptions): Table {
  const call = new JoinCall('join', right, options, JOIN_RULES);
  return call.run((scope) => joinTables(scope, call, left));
}
