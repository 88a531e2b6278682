// Each limit in docs/errors-and-limits.md, just under and just over.
import * as arrow from 'apache-arrow';
import {
  collect,
  Deadline,
  isIn,
  JoinIndex,
  join,
  joinIndices,
  MemoryTable,
  RangeRouter,
  TabletRouter,
  toRows,
  toTable,
} from 'arrow-join';
import { receiveTable, sendTable } from 'arrow-join/ipc';
import { openDataset } from 'arrow-join/parquet';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { named, parquet, range } from '../io/parquet/support/files.js';
import { rejectsCode, throwsCode } from '../support/errors.js';
import { rawVector } from '../support/tables.js';

const [ROWS, COLUMNS, KEYS, NESTING, RANGES] = [2 ** 31 - 1, 16_384, 32, 64, 2 ** 20];

const nulls = (length) => rawVector({ type: new arrow.Null(), length });
const nullTable = (length) => new arrow.Table({ k: nulls(length) });
const columns = (count, value) => Object.fromEntries(range(count).map((i) => [`c${i}`, value]));
const nest = (depth, wrap, inner) => range(depth).reduce(wrap, inner);
const one = { k: [1] };

/** Limits under which a call that starts on the rows runs out of time or memory, with another error. */
const noWork = () => ({ deadline: new Deadline(0.001, { now: () => 0 }), maxMemory: 2 ** 16 });

test('an input may have 2^31 - 1 rows', () => {
  assert.is(toTable({ k: nulls(ROWS) }).numRows, ROWS);
  assert.is(toTable([nullTable(2 ** 30), nullTable(2 ** 30 - 1)]).numRows, ROWS);
  const table = new MemoryTable();
  table.append(nullTable(ROWS));
  throwsCode(() => table.append(nullTable(1)), 'LIMIT_EXCEEDED', /2147483647/);
  assert.is(table.snapshot().numRows, ROWS);
});

test('one row more is refused before any work, in every form and by every call', async () => {
  const half = nullTable(2 ** 30);
  const router = new TabletRouter({ indexes: { base: {} } });
  for (const over of [nullTable(ROWS + 1), [half, half], { k: nulls(ROWS + 1) }, { k: new Array(ROWS + 1) }]) {
    for (const call of [
      () => toTable(over),
      () => toRows(over),
      () => join(over, one, { on: 'k', ...noWork() }),
      () => joinIndices(one, over, { on: 'k', ...noWork() }),
      () => isIn(over, one, { on: 'k', ...noWork() }),
      () => new JoinIndex(over, { on: 'k', ...noWork() }),
      () => new MemoryTable().append(over),
      () => router.split(over, noWork()),
    ]) {
      throwsCode(call, 'LIMIT_EXCEEDED', /2147483648 rows.*2147483647/);
    }
  }
  await rejectsCode(collect([...half.batches, ...half.batches]), 'LIMIT_EXCEEDED', /2147483648 rows/);
  throwsCode(() => RangeRouter.balanced([nulls(ROWS + 1)], 2), 'LIMIT_EXCEEDED', /2147483648 rows/);
});

test('a result of 2^31 rows is refused for its rows, and one just under only for its memory', () => {
  const equal = (rows) => ({ k: new Int32Array(rows) });
  const attempt = (rows) => () => joinIndices(equal(2 ** 16), equal(rows), { on: 'k' });
  throwsCode(attempt(2 ** 15), 'LIMIT_EXCEEDED', /2147483648 rows.*joinStream/);
  throwsCode(attempt(2 ** 15 - 1), 'LIMIT_EXCEEDED', /2147418112 rows.*maxMemory is 2147483648/);
});

test("with no maxMemory, a call is still refused past WebAssembly's 4 GiB, and the next one works", () => {
  const options = { on: 'k', build: 'right', maxMemory: Infinity };
  throwsCode(() => join(one, [toTable(one), nullTable(2 ** 30)], options), 'LIMIT_EXCEEDED', /4 GiB/);
  assert.is(join(one, one, options).numRows, 1);
});

test('toRows refuses a few bytes that stand for more values than memory holds', () => {
  const lists = rawVector({
    type: new arrow.List(new arrow.Field('item', new arrow.Null(), true)),
    length: 1,
    valueOffsets: Int32Array.of(0, 2 ** 30),
    child: nulls(2 ** 30).data[0],
  });
  for (const k of [nulls(2 ** 27), lists]) throwsCode(() => toRows({ k }), 'LIMIT_EXCEEDED', /a slice at a time/);
});

test('an input may have 16,384 columns', async () => {
  const widest = toTable(columns(COLUMNS, Int8Array.of(1)));
  assert.is(join(widest, { c0: [1] }, { on: 'c0' }).numCols, COLUMNS);
  assert.is((await receiveTable(sendTable(widest))).numCols, COLUMNS);
  assert.is(toTable([columns(COLUMNS, null)]).numCols, COLUMNS);

  const schema = new arrow.Schema([...widest.schema.fields, new arrow.Field('more', new arrow.Int8())]);
  for (const over of [columns(COLUMNS + 1, [1]), [columns(COLUMNS + 1, 1)], [{ a: columns(COLUMNS + 1, 1) }]]) {
    throwsCode(() => toTable(over), 'LIMIT_EXCEEDED', /16384/);
  }
  throwsCode(() => new MemoryTable({ schema }), 'LIMIT_EXCEEDED', /16385 columns/);
  const bytes = new arrow.RecordBatchStreamWriter().reset(undefined, schema).finish().toUint8Array(true);
  await rejectsCode(receiveTable(bytes), 'LIMIT_EXCEEDED', /16385 columns/);
});

test('a Parquet file may have 16,384 columns', async () => {
  const open = (count) => openDataset(named('wide.parquet', parquet(columns(count, ['INT32', []]))));
  assert.is((await open(COLUMNS)).schema.fields.length, COLUMNS);
  await rejectsCode(open(COLUMNS + 1), 'LIMIT_EXCEEDED', /wide.parquet.*16384 columns/);
});

test('a key may have 32 columns', () => {
  const table = columns(KEYS + 1, [1, 2]);
  const names = Object.keys(table);
  assert.is(join(table, table, { on: names.slice(1) }).numRows, 2);
  assert.is(RangeRouter.balanced(Object.values(table).slice(1), 2).size, 2);
  for (const call of [
    () => join(table, table, { on: names }),
    () => isIn(table, table, { on: names }),
    () => new JoinIndex(table, { on: names }),
    () => RangeRouter.balanced(Object.values(table), 2),
  ]) {
    throwsCode(call, 'LIMIT_EXCEEDED', /33 columns.*32/);
  }
});

for (const [kind, wrapValue, wrapType] of [
  ['lists', (item) => [item], (type) => new arrow.List(new arrow.Field('item', type, true))],
  ['structs', (a) => ({ a }), (type) => new arrow.Struct([new arrow.Field('a', type, true)])],
]) {
  test(`${kind} may nest 64 deep`, async () => {
    const rows = [{ k: 1, deep: nest(NESTING, wrapValue, 7) }];
    const stored = new MemoryTable();
    await receiveTable(sendTable(join({ k: [1, 1] }, rows, { on: 'k' })), { into: stored });
    assert.equal(toRows(stored.snapshot()), [...rows, ...rows]);

    const type = nest(NESTING + 1, wrapType, new arrow.Int8());
    const over = new arrow.Table(new arrow.Schema([new arrow.Field('deep', type)]));
    throwsCode(() => toTable([{ deep: nest(NESTING + 1, wrapValue, 7) }]), 'LIMIT_EXCEEDED', /"deep".*64 levels/);
    throwsCode(() => toTable(over), 'LIMIT_EXCEEDED', /"deep".*64 levels/);
    await rejectsCode(receiveTable(arrow.tableToIPC(over)), 'LIMIT_EXCEEDED', /64 levels/);
  });
}

test('a Parquet file may nest 64 deep', async () => {
  const open = (depth) => {
    const groups = range(depth).map(() => ({ name: 'a', repetition_type: 'REQUIRED', num_children: 1 }));
    const leaf = { name: 'a', type: 'INT32', repetition_type: 'REQUIRED' };
    const schema = [{ name: 'root', num_children: 1 }, ...groups, leaf];
    return openDataset(
      named('deep.parquet', parquet({ a: [undefined, [nest(depth, (a) => ({ a }), 7)]] }, { schema })),
    );
  };
  assert.equal(toRows(await (await open(NESTING)).read()), [nest(NESTING + 1, (a) => ({ a }), 7)]);
  for (const depth of [NESTING + 1, 200]) await rejectsCode(open(depth), 'LIMIT_EXCEEDED', /deep.parquet.*64 deep/);
});

test('a router may have 2^20 ranges', () => {
  const types = [new arrow.Float64()];
  const router = new RangeRouter({ types, boundaries: range(RANGES - 1).map((i) => [i]) });
  assert.equal([...router.route([[-1, Infinity]])], [0, RANGES - 1]);
  // These boundaries are holes, which would be another error if they were looked at.
  const boundaries = new Array(RANGES);
  for (const call of [
    () => router.split([0.5]),
    () => new RangeRouter({ types, boundaries }),
    () => RangeRouter.fromJSON({ version: 1, types: [{ name: 'Bool' }], boundaries }),
    () => RangeRouter.balanced([[1]], RANGES + 1),
  ]) {
    throwsCode(call, 'LIMIT_EXCEEDED', /1048577 ranges/);
  }
});

test('a slice is charged for its own rows, not for the buffers that it shares', async () => {
  const rows = 20_000;
  const views = toTable({ x: range(rows).map((i) => `${i}`.padEnd(50)) }, { types: { x: new arrow.Utf8View() } });
  const dense = rawVector({
    type: new arrow.DenseUnion([0], [new arrow.Field('n', new arrow.Float64())]),
    length: rows,
    typeIds: new Int8Array(rows),
    valueOffsets: Int32Array.from(range(rows)),
    children: arrow.makeVector(new Float64Array(rows)).data,
  });
  for (const table of [views, toTable({ x: dense })]) {
    assert.is((await collect(table.slice(5, 15).batches, { maxMemory: 50_000 })).numRows, 10);
    await rejectsCode(collect(table.batches, { maxMemory: 50_000 }), 'LIMIT_EXCEEDED', /maxMemory/);
  }
});

test.run();
