import * as arrow from 'apache-arrow';
import {
  collect,
  isIn,
  JoinIndex,
  join,
  joinIndices,
  joinStream,
  MemoryTable,
  RowIndex,
  toRows,
  toTable,
} from 'arrow-join';
import { openDataset } from 'arrow-join/parquet';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode, throwsCode } from '../support/errors.js';
import { assertRows } from '../support/tables.js';

const typed = (type, k) => toTable({ k }, { types: { k: type } });
const keyType = ({ schema }) => String(schema.fields[0].type);
const uuid = (digit) => `6ba7b810-9dad-11d1-80b4-00c04fd430c${digit}`;
const days = ['2024-01-01', '2024-01-02', '2024-01-03'];
const dates = days.map((day) => new Date(day));

/** A type, and three plain values that it holds. */
const ADOPTIONS = [
  ['int64', [1, 2, 3]],
  ['decimal(10,2)', [1, 19.99, 3]],
  ['date', dates],
  ['date', days],
  [new arrow.TimestampMicrosecond(), dates],
  ['uuid', [0, 1, 2].map(uuid)],
];

for (const [type, [a, b, c]] of ADOPTIONS) {
  test(`a plain ${typeof a} key takes the type ${type}, on either side, whole or streamed`, async () => {
    const [plain, table] = [[{ k: a }, { k: b }, { k: null }], typed(type, [b, c])];
    const options = { on: 'k', how: 'full' };
    for (const [result, keys] of [
      [join(plain, table, options), [a, b, null, c]],
      [join(plain, new JoinIndex(table, { on: 'k' }), options), [a, b, null, c]],
      [await collect(joinStream([plain.slice(0, 1), plain.slice(1)], table, options)), [a, b, null, c]],
      [join(table, plain, options), [b, c, a, null]],
      [await collect(joinStream([table], plain, options)), [b, c, a, null]],
    ]) {
      assert.is(keyType(result), keyType(table));
      assertRows(result, toRows(typed(type, keys)));
    }
    assert.equal([...isIn(plain, table, { on: 'k' })], [false, true, null]);
  });
}

test('a plain key that can be compared as it is keeps its type', () => {
  const result = join({ k: [1, 2.5] }, typed('int64', [1]), { on: 'k', how: 'left' });
  assert.is(keyType(result), 'Float64');
  assertRows(result, [{ k: 1 }, { k: 2.5 }]);
});

test('a plain key that does not fit is refused, with its value and row', async () => {
  const on = { on: 'k' };
  throwsCode(
    () => join({ k: [1, 1.005] }, typed('decimal(10,2)', [1]), on),
    'TYPE_MISMATCH',
    /cast\(.*1\.005 in row 1/,
  );
  throwsCode(() => join(typed('date', days), { k: [new Date(1)] }, on), 'TYPE_MISMATCH', /00\.001Z in row 0/);
  throwsCode(() => join({ k: ['x'] }, typed('uuid', [uuid(0)]), on), 'TYPE_MISMATCH', /"x" in row 0/);
  throwsCode(() => join({ k: [1.5] }, typed('int64', [1]), { ...on, how: 'full' }), 'TYPE_MISMATCH', /coalesce: false/);
  const stream = joinStream([{ k: [1] }, { k: [1.005] }], typed('decimal(10,2)', [1]), on);
  await rejectsCode(collect(stream), 'TYPE_MISMATCH', /1\.005/);
});

test('typed columns keep their types, and text never becomes a number', () => {
  for (const left of [toTable({ k: [1] }), { k: Float64Array.of(1) }, { k: ['1'] }]) {
    throwsCode(() => join(left, typed('decimal(10,2)', [1]), { on: 'k' }), 'TYPE_MISMATCH', /Cannot join/);
  }
  throwsCode(() => join({ k: days }, { k: dates }, { on: 'k' }), 'TYPE_MISMATCH', /Cannot join/);
});

/** Rows whose `v` throws if it is read. */
const unreadable = (...keys) =>
  keys.map((k) => ({
    k,
    get v() {
      throw new Error('v was read');
    },
  }));

test('a plain column that the call does not use is never read', async () => {
  const other = [{ k: 1, v: 'a' }];
  const cases = [
    [unreadable(1, 2), other, { columns: ['k', 'v_right'] }, { k: 1, v_right: 'a' }],
    [unreadable(1, 2), other, { clash: 'right' }, { k: 1, v: 'a' }],
    [other, unreadable(1), { how: 'semi' }, { k: 1, v: 'a' }],
    [other, unreadable(1), { prefix: 'r_', columns: ['v'] }, { v: 'a' }],
    [{ k: [1, 2], v: [1, 'mixed'] }, other, { columns: ['v_right'] }, { v_right: 'a' }],
  ];
  for (const [left, right, options, row] of cases) {
    assertRows(join(left, right, { on: 'k', ...options }), [row]);
    assertRows(await collect(joinStream([left, left], right, { on: 'k', ...options })), [row, row]);
  }
  assertRows(join(other, unreadable(1), { on: 'k', columns: ['v'] }), [{ v: 'a' }]);
  assert.equal([...joinIndices(unreadable(2, 1), unreadable(1), { on: 'k' }).left], [1]);
  assert.equal([...isIn(unreadable(2, 1), unreadable(1), { on: 'k' })], [false, true]);
});

test('against no rows, any name in columns is a column of nulls', () => {
  assertRows(join([{ k: 1 }], [], { on: 'k', how: 'left', columns: ['k', 'name'] }), [{ k: 1, name: null }]);
});

test('a MemoryTable is a table', async () => {
  const table = new MemoryTable();
  table.append([{ k: 1, v: 'a' }]);
  const rows = [{ k: 1, v: 'a', v_right: 'a' }];
  assertRows(join(table, table, { on: 'k' }), rows);
  assertRows(await collect(joinStream([table], new JoinIndex(table, { on: 'k' }), { on: 'k' })), rows);
  table.append(table);
  assert.equal(toRows(table), [
    { k: 1, v: 'a' },
    { k: 1, v: 'a' },
  ]);
});

test("the package's other objects get an error that names the call to make", async () => {
  const rows = [{ k: 1 }];
  const dataset = await openDataset(new Uint8Array(parquetWriteBuffer({ columnData: [{ name: 'k', data: [1] }] })));
  for (const [input, advice] of [
    [dataset, /collect\(it\.scan\(\)\)/],
    [joinStream([rows], rows, { on: 'k' }), /collect\(stream\)/],
    [new JoinIndex(rows, { on: 'k' }), /on the right of join\b/],
    [new RowIndex(rows, { on: 'k' }), /on the right of joinRows/],
    [Promise.resolve(rows), /Await/],
  ]) {
    throwsCode(() => join(input, rows, { on: 'k' }), 'INVALID_ARGUMENT', advice);
  }
});

test.run();
