import { Data } from 'apache-arrow/data';
import type { RecordBatch } from 'apache-arrow/recordbatch';
import { Field, Schema } from 'apache-arrow/schema';
import type { Table } from 'apache-arrow/table';
import { Null } from 'apache-arrow/type';
import { CALLBACK, OBJECT, type Rules } from '../../base/options.js';
import { makeBatch } from '../../column/arrow/batches.js';
import { Frame } from '../../column/frame.js';
import { readFrames } from '../../column/table/stream-reader.js';
import type { TableLike } from '../../column/table/table-like.js';
import { Context } from '../../engine/context.js';
import { runAsync } from '../../engine/run.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { type Condition, readWhere, type Where } from '../../filter/where.js';
import { JoinCall } from '../../join/call.js';
import type { JoinIndex } from '../../join/join-index.js';
import { checkStreamed, streamBatches } from '../../join/join-stream.js';
import { JOIN_RULES, type JoinOptions, mergesKeys } from '../../join/options.js';
import { type Choice, chooseColumns } from '../../join/output/columns.js';
import type { JoinSide } from '../../join/side.js';
import { adoptKeys, checkKeyTypes, joinSideOf } from '../../join/side.js';
import type { Contents } from './member.js';
import type { Part } from './scan/bounds.js';
import { partsWithKeys } from './scan/prune.js';
import { readTable, reserveBatch } from './scan/read.js';
import { type ScanStats, scanBatches } from './scan/scan.js';

/** The options of a dataset's `join`. */
export interface DatasetJoinOptions extends JoinOptions {
  /** Filters this dataset, before the join. */
  where?: Where;
  /** Called once, when the scan of this dataset ends. */
  onScanStats?: (stats: ScanStats) => void;
}

const RULES: Rules = { ...JOIN_RULES, where: OBJECT, onScanStats: CALLBACK };

/** A dataset as a side with no rows, which is enough to check its keys and name the output. */
function outline(scope: Scope, { schema }: Contents, keyNames: readonly string[], what: string): JoinSide {
  return joinSideOf(scope, Frame.empty(scope, schema.fields), keyNames, what);
}

/** The fields of one side that must be read: its keys, and those in the output. */
function neededFields({ frame: { columns }, keys }: JoinSide, choices: readonly Choice[]): Field[] {
  const needed = new Set([...keys, ...choices.map(({ column }) => column)]);
  return columns.filter((column) => needed.has(column)).map(({ field }) => field);
}

/** Streams the left side: only the columns that are needed, of only the row groups that could match. */
async function* scanLeft(
  call: JoinCall,
  contents: Contents,
  conditions: Condition[],
  joinScope: Scope,
  right: JoinSide,
): AsyncGenerator<RecordBatch, void> {
  const { budget, names } = call;
  const options: DatasetJoinOptions = call.options;
  const left = outline(joinScope, contents, names.left, 'the dataset');
  checkKeyTypes(left, right);
  const choices = chooseColumns(joinScope, left, right, options);
  const fields = neededFields(left, choices);
  // A right column gets its suffix only if the left has one of its name. One that isn't read is stood in for.
  const standIns = choices
    .filter(({ name, column }) => name !== column.name && !fields.some((field) => field.name === column.name))
    .map(({ column }) => new Field(column.name, new Null(), true));
  const schema = new Schema([...fields, ...standIns]);

  function* prune(_: Scope, all: Part[]): Work<Part[]> {
    let parts = all;
    for (const [i, key] of right.keys.entries()) {
      parts = yield* partsWithKeys(joinScope, parts, left.keys[i].field, key, options.nullsEqual ?? false);
    }
    return parts;
  }

  const dropsUnmatched = ['inner', 'semi', 'right'].includes(options.how ?? 'inner');
  const scan = { fields, conditions, prune: dropsUnmatched ? prune : undefined, onStats: options.onScanStats };
  for await (const batch of scanBatches(contents, scan, budget)) {
    const rows = batch.numRows;
    const bytes = reserveBatch(budget, batch, 'A row group of the dataset');
    yield makeBatch(schema, rows, [
      ...batch.data.children,
      ...standIns.map(({ type }) => new Data(type, 0, rows, rows)),
    ]);
    budget.release(bytes);
  }
}

/** Reads the columns of a dataset on the right that the join needs. */
function readRight(call: JoinCall, left: Contents, right: Contents): Promise<Table> {
  const scope = new Context(call.budget);
  try {
    const ours = outline(scope, left, call.names.left, 'the dataset');
    const theirs = outline(scope, right, call.names.right, 'the right dataset');
    checkKeyTypes(ours, theirs);
    const fields = neededFields(theirs, chooseColumns(scope, ours, theirs, call.options));
    return readTable(right, { fields, conditions: [] }, call.budget);
  } finally {
    scope.close();
  }
}

/** Joins a dataset to a table, an index or another dataset. The scans and the join share one set of limits. */
export function joinDataset(
  left: Contents,
  right: { table: TableLike | JoinIndex } | { dataset: Contents },
  options: DatasetJoinOptions,
): AsyncIterable<RecordBatch> {
  // Limits run from the call, which is before a dataset on the right has been read into this.
  const tables: Table[] = [];
  const call = new JoinCall('Dataset.join', 'table' in right ? right.table : tables, options, RULES);
  checkStreamed(options);
  const conditions = readWhere(options.where ?? {}, left.schema);
  return call.open().stream(async function* (scope) {
    if ('dataset' in right) tables.push(await readRight(call, left, right.dataset));
    const ours = outline(scope, left, call.names.left, 'the dataset');
    const theirs = await runAsync(scope, call.readRight(scope, ours));
    const side = await runAsync(scope, adoptKeys(scope, theirs, ours, mergesKeys(options)));
    yield* streamBatches(scope, call, side, () =>
      readFrames(scope, scanLeft(call, left, conditions, scope, side), 'the dataset'),
    );
  });
}
