import * as arrow from 'apache-arrow';
import { collect, toRows, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode, throwsCode } from '../support/errors.js';
import { assertRows, rawVector, tableOf, unitsVector, valuesOf } from '../support/tables.js';

const item = (type) => new arrow.Field('item', type, true);
const typesOf = (table) => table.schema.fields.map(({ type }) => String(type));

test('plain rows are typed from all their values', () => {
  const table = toTable([
    { n: null, when: new Date(1500) },
    { n: 1.5, big: 2n ** 60n, s: 'né😀', ok: true, raw: Uint8Array.of(1, 255), list: [1, null], at: { x: 'a' } },
    { s: '', list: [], at: { y: false }, none: undefined },
  ]);
  assert.equal(typesOf(table), [
    'Float64',
    'Timestamp<MILLISECOND, UTC>',
    'Int64',
    'Utf8',
    'Bool',
    'Binary',
    'List<Float64>',
    'Struct<{x:Utf8, y:Bool}>',
    'Null',
  ]);
  const nulls = Object.fromEntries(table.schema.names.map((name) => [name, null]));
  assertRows(table, [
    { ...nulls, when: '1970-01-01T00:00:01.500Z' },
    {
      ...nulls,
      n: 1.5,
      big: '1152921504606846976',
      s: 'né😀',
      ok: true,
      raw: 'Af8=',
      list: [1, null],
      at: { x: 'a', y: null },
    },
    { ...nulls, s: '', list: [], at: { x: null, y: false } },
  ]);
  assert.is(table.getChild('s').get(1), 'né😀');
});

test('typed arrays and Vectors keep their types, whatever their chunks', () => {
  const text = arrow
    .vectorFromArray(['a'], new arrow.Utf8())
    .concat(arrow.vectorFromArray(['b', 'c'], new arrow.Utf8()));
  const table = toTable({ a: Int16Array.of(1, 2, 3), b: BigUint64Array.of(4n, 5n, 6n), text });
  assert.equal(typesOf(table), ['Int16', 'Uint64', 'Utf8']);
  assert.equal(valuesOf(table, 'text'), ['a', 'b', 'c']);
});

test('a column of mixed kinds names its column and row', () => {
  throwsCode(() => toTable([{ a: 1 }, { a: null }, { a: '2' }]), 'TYPE_MISMATCH', /"a".*row 2/);
  throwsCode(() => toTable({ a: [[1], ['x']] }), 'TYPE_MISMATCH', /"a".*row 1/);
  throwsCode(() => toTable({ a: [new Set()] }), 'TYPE_MISMATCH', /Set/);
});

test('known types convert exactly', () => {
  const cases = [
    [new arrow.Int8(), [-128, 127n], [-128, 127]],
    [new arrow.Uint64(), [2n ** 64n - 1n], ['18446744073709551615']],
    [new arrow.Float32(), [0.5, 3n], [0.5, 3]],
    [new arrow.Float16(), [-1.5], [-1.5]],
    [new arrow.Decimal(2, 10), ['-0.05', 0.1, 7n, '1e3'], ['-0.05', '0.10', '7.00', '1000.00']],
    [new arrow.DateDay(), [new Date('1969-12-31'), 1n], ['1969-12-31', '1970-01-02']],
    [
      new arrow.TimestampNanosecond(),
      [new Date(1), -1n],
      ['1970-01-01T00:00:00.001000000', '1969-12-31T23:59:59.999999999'],
    ],
    [new arrow.TimestampSecond('UTC'), [8_640_000_086_400n], ['+275760-09-14T00:00:00.000Z']],
    [new arrow.Utf8View(), ['short', 'longer than twelve bytes']],
    [new arrow.LargeUtf8(), ['\ufeffmark', '']],
    [new arrow.FixedSizeBinary(1), [Uint8Array.of(0)], ['AA==']],
    [new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8()), Array.from({ length: 200 }, (_, i) => `v${i % 150}`)],
    [new arrow.FixedSizeList(2, item(new arrow.Int32())), [[1, 2]]],
    [new arrow.LargeList(item(new arrow.Bool())), [[true, null, false]]],
  ];
  for (const [type, values, expected = values] of cases) {
    assertRows(
      toTable({ v: [...values, null] }, { types: { v: type } }),
      [...expected, null].map((v) => ({ v })),
    );
  }
});

test('a value that would change is refused', () => {
  const cases = [
    [new arrow.Int8(), 128],
    [new arrow.Int32(), 1.5],
    [new arrow.Int32(), '1'],
    [new arrow.Uint8(), -1],
    [new arrow.Float32(), 0.1],
    [new arrow.Float64(), 2n ** 53n + 1n],
    [new arrow.Decimal(1, 3), '1.25'],
    [new arrow.Decimal(1, 3), '100'],
    [new arrow.DateDay(), new Date(1)],
    [new arrow.TimestampSecond(), new Date(Number.NaN)],
    [new arrow.Utf8(), '\ud800'],
    [new arrow.Struct([item(new arrow.Int8())]), { other: 1 }],
  ];
  for (const [type, value] of cases) {
    throwsCode(() => toTable({ v: [null, value] }, { types: { v: type } }), 'TYPE_MISMATCH', /"v".*row 1/);
  }
  throwsCode(() => toTable({ v: Int32Array.of(300) }, { types: { v: new arrow.Int8() } }), 'TYPE_MISMATCH', /"v"/);
});

test('Arrow columns convert to the types asked for', () => {
  const source = tableOf({
    a: [new arrow.Int32(), [-5, null]],
    b: unitsVector(new arrow.Decimal(1, 40, 256), [-(10n ** 30n), null]),
    c: [new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8()), ['x', null]],
  });
  const types = { a: new arrow.Decimal(12, 30), b: new arrow.Decimal(0, 38), c: new arrow.Utf8View() };
  assertRows(toTable(source, { types }), [
    { a: '-5.000000000000', b: `-1${'0'.repeat(29)}`, c: 'x' },
    { a: null, b: null, c: null },
  ]);
});

test('columns named in types exist without rows', () => {
  assert.equal(typesOf(toTable([], { types: { id: new arrow.Int32() } })), ['Int32']);
});

test('names that objects inherit are ordinary columns', () => {
  const rows = JSON.parse('[{"__proto__":1,"constructor":"a"},{}]');
  assert.is(JSON.stringify(toRows(rows)), '[{"__proto__":1,"constructor":"a"},{"__proto__":null,"constructor":null}]');
});

test('what is not a table is refused', () => {
  for (const input of [null, 'abc', 5, [1], new Map(), { a: 'text' }, { a: [1], b: [] }, Promise.resolve([])]) {
    throwsCode(() => toTable(input), 'INVALID_ARGUMENT');
  }
  const loop = {};
  loop.self = loop;
  throwsCode(() => toTable([loop]), 'LIMIT_EXCEEDED', /nested/);
});

test('an array of tables is their concatenation, by column name', () => {
  const parts = [toTable({ a: [null], b: ['x'] }), toTable({ b: ['y'], a: [2] })];
  assertRows(toTable(parts), [
    { a: null, b: 'x' },
    { a: 2, b: 'y' },
  ]);
  throwsCode(() => toTable([...parts, toTable({ a: ['z'], b: ['z'] })]), 'SCHEMA_MISMATCH', /"a".*Utf8.*Float64/);
  throwsCode(() => toTable([...parts, toTable({ a: [1] })]), 'SCHEMA_MISMATCH', /"b"/);
});

test('a batch and a table have what their constructors would give them', () => {
  const table = toTable([toTable({ a: [1] }), toTable({ a: [2, 3] })]);
  const [batch] = table.batches;
  assert.equal(Object.keys(batch).sort(), Object.keys(new arrow.RecordBatch(batch.schema, batch.data)).sort());
  assert.equal({ ...table }, { ...new arrow.Table(table.schema, table.batches) });
});

test('collect merges dictionaries, and widens their indices', async () => {
  const type = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8());
  const words = (from) => Array.from({ length: 100 }, (_, i) => `w${from + i}`);
  const batches = [0, 100].map((from) => tableOf({ v: [type, words(from)] }).batches[0]);
  const table = await collect(batches);
  assert.equal(typesOf(table), ['Dictionary<Int16, Utf8>']);
  assertRows(
    table,
    [...words(0), ...words(100)].map((v) => ({ v })),
  );
  await rejectsCode(collect(batches, { maxRows: 199 }), 'LIMIT_EXCEEDED', /200 rows/);
  await rejectsCode(collect(batches, { maxMemory: 1000 }), 'LIMIT_EXCEEDED', /maxMemory/);
});

test('toRows checks what it reads', () => {
  const v = rawVector({ type: new arrow.Utf8(), valueOffsets: Int32Array.of(0, 9, 2), data: new Uint8Array(2) });
  throwsCode(() => toRows({ v }), 'BAD_DATA', /"v".*offsets/);
});

test.run();
