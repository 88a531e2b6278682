import * as arrow from 'apache-arrow';
import { MemoryTable, toRows, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { assertRows, rawVector, seeded, tableOf, valuesOf } from '../support/tables.js';
import { everyType } from './every-type.js';

const range = (from, to) => Int32Array.from({ length: to - from }, (_, i) => from + i);
const sizesOf = (table) => table.snapshot().batches.map(({ numRows }) => numRows);
const schemaOf = (types, nullable = true) =>
  new arrow.Schema(Object.entries(types).map(([name, type]) => new arrow.Field(name, type, nullable)));
const words = (values) => arrow.vectorFromArray(values, new arrow.Utf8());
const coded = (dictionary, codes, ordered) =>
  rawVector({
    type: new arrow.Dictionary(dictionary.type, new arrow.Int8(), null, ordered),
    data: Int8Array.from(codes),
    dictionary,
  });
const entriesOf = (table) => [...table.snapshot().getChildAt(0).data[0].dictionary];

test('an empty table has its schema, if it was given one', () => {
  assert.is(new MemoryTable().snapshot().numCols, 0);
  const { schema } = everyType(3, seeded(1));
  const table = new MemoryTable({ schema });
  table.append([]);
  assert.equal([table.numRows, table.byteLength], [0, 0]);
  assert.is(String(table.snapshot().schema), String(schema));
  assertRows(table.snapshot(), []);
});

test('small blocks are squashed by rows or by bytes, and a large one stands alone', () => {
  for (const size of [{ blockRows: 100 }, { blockBytes: 400 }]) {
    const table = new MemoryTable(size);
    for (let row = 0; row < 250; row += 10) table.append({ n: range(row, row + 10) });
    table.append({ n: range(250, 1000) });
    assert.equal(sizesOf(table), [100, 100, 50, 750]);
    assert.equal(table.snapshot().getChild('n').toArray(), range(0, 1000));
    assert.is(table.byteLength, 4000);
  }
});

test('small slices of a large table are squashed, whatever their type', () => {
  const source = everyType(3000, seeded(4));
  const table = new MemoryTable({ blockBytes: 20_000 });
  for (let row = 0; row < 30; row += 3) table.append(source.slice(row, row + 3));
  assert.equal(sizesOf(table), [30]);
});

test('a very large block is stored in pieces', () => {
  const table = new MemoryTable();
  const n = range(0, 3_200_000);
  table.append({ n });
  assert.is(sizesOf(table).length, 3);
  assert.ok(Buffer.from(table.snapshot().getChild('n').toArray().buffer).equals(Buffer.from(n.buffer)));
});

test('a snapshot copies no rows', () => {
  const table = new MemoryTable();
  const buffers = new Set();
  for (let row = 0; row < 1024; row++) {
    table.append({ n: range(row, row + 1) });
    buffers.add(table.snapshot().getChild('n').data[0].values.buffer);
  }
  assert.is(buffers.size, 10);
});

test('the caller may reuse every buffer, those of a dictionary too', () => {
  for (const [blockRows, entries] of [
    [1, 2],
    [100, 2],
    [100, 50],
  ]) {
    const dictionary = words(Array.from({ length: entries }, (_, i) => `a${i}`));
    const block = tableOf({ d: coded(dictionary, [1, 0]), n: arrow.makeVector(range(1, 3)), s: words(['x', 'y']) });
    const table = new MemoryTable({ blockRows });
    table.append(block);
    dictionary.data[0].values[0] = 'b'.charCodeAt(0);
    block.getChild('n').data[0].values.fill(9);
    block.getChild('s').data[0].values.fill('z'.charCodeAt(0));
    table.append(block);
    assertRows(table.snapshot(), [
      { d: 'a1', n: 1, s: 'x' },
      { d: 'a0', n: 2, s: 'y' },
      { d: 'a1', n: 9, s: 'z' },
      { d: 'b0', n: 9, s: 'z' },
    ]);
  }
});

test('shared, delta and equal dictionaries are stored once, in their order', () => {
  const first = words([...'zyxwvutsrq']);
  const extended = first.concat(words(['b', 'a']));
  const table = new MemoryTable({ blockRows: 2 });
  for (const [dictionary, code] of [
    [first, 2],
    [first, 1],
    [extended, 11],
    [words([...'zyx']), 0],
  ]) {
    table.append({ d: coded(dictionary, [code], true) });
  }
  assert.equal(valuesOf(table.snapshot(), 'd'), [...'xyaz']);
  assert.equal(entriesOf(table), [...'zyxwvutsrqba']);
  assert.ok(table.snapshot().schema.fields[0].type.isOrdered);
  table.append({ d: coded(words([...'yz']), [0], true) });
  assert.not(table.snapshot().schema.fields[0].type.isOrdered, 'the orders disagree');
});

test('indices widen when the dictionary outgrows them', () => {
  const table = new MemoryTable({ blockRows: 7 });
  const rows = Array.from({ length: 200 }, (_, i) => ({ d: `v${i}` }));
  let before;
  rows.forEach(({ d }, i) => {
    if (i === 128) before = table.snapshot();
    table.append({ d: coded(words([d]), [0]) });
  });
  assert.is(String(before.schema), 'Schema<{ 0: d: Dictionary<Int8, Utf8> }>');
  assert.is(String(table.snapshot().schema), 'Schema<{ 0: d: Dictionary<Int16, Utf8> }>');
  assertRows(before, rows.slice(0, 128));
  assertRows(table.snapshot(), rows);
});

test('a failed append leaves the table as it was, down to its bytes', () => {
  const next = seeded(7);
  for (const blockRows of [5, 50, 1000]) {
    const table = new MemoryTable({ blockRows });
    const first = everyType(13, next);
    table.append(first);
    const state = () => [
      table.numRows,
      table.byteLength,
      Buffer.from(arrow.tableToIPC(table.snapshot())).toString('hex'),
    ];
    const before = state();
    const bad = everyType(9, next, 5000);
    bad.getChild('sparse').data[0].children[1].valueOffsets[4] = -3;
    throwsCode(() => table.append([everyType(300, next, 5000), bad]), 'BAD_DATA', /"sparse"/);
    assert.equal(state(), before);
    const last = everyType(200, next, 5000);
    table.append(last);
    assertRows(table.snapshot(), [...toRows(first), ...toRows(last)]);
  }
});

test('a code outside its dictionary is refused', () => {
  throwsCode(() => new MemoryTable().append({ d: coded(words(['a']), [1]) }), 'BAD_DATA', /code/);
});

test('columns match by name, and any other difference is SCHEMA_MISMATCH', () => {
  const table = new MemoryTable();
  table.append(tableOf({ n: [new arrow.Int32(), [1]], s: words(['a']) }));
  table.append(tableOf({ s: words(['b']), n: [new arrow.Int32(), [2]] }));
  table.append([{ s: 'c' }]);
  table.append({ s: ['d'], n: Float64Array.of(4) });
  const wide = arrow.makeVector(BigInt64Array.of(1n));
  throwsCode(() => table.append(tableOf({ n: wide, s: words(['a']) })), 'SCHEMA_MISMATCH', /"n" as Int64.*Int32/);
  throwsCode(() => table.append({ n: wide, s: ['a'] }), 'SCHEMA_MISMATCH', /Int64/);
  throwsCode(() => table.append({ n: [1] }), 'SCHEMA_MISMATCH', /"s"/);
  throwsCode(() => table.append([{ n: 1, extra: 2 }]), 'SCHEMA_MISMATCH', /"extra"/);
  throwsCode(() => table.append([{ n: 1.5 }]), 'TYPE_MISMATCH', /1\.5/);
  assert.equal(valuesOf(table.snapshot(), 'n'), [1, 2, null, 4]);
  assert.equal(valuesOf(table.snapshot(), 's'), [...'abcd']);
});

test('a column that starts as nulls takes the first type that it meets', () => {
  for (const blockRows of [1, 100]) {
    const table = new MemoryTable({ blockRows });
    const rows = [
      { a: null, tags: [], at: { x: null, y: 1 } },
      { a: null, tags: null, at: null },
      { a: 'text', tags: [true], at: { x: 2, y: null } },
      { a: null, tags: [], at: null },
    ];
    for (const row of rows) table.append([row]);
    assertRows(table.snapshot(), rows);
  }
});

test('a given schema keeps its metadata, and refuses nulls where it has none', () => {
  const field = new arrow.Field('n', new arrow.Int8(), false, new Map([['unit', 'kg']]));
  const table = new MemoryTable({ schema: new arrow.Schema([field], new Map([['by', 'scale']])) });
  table.append([{ n: 1 }]);
  throwsCode(() => table.append([{ n: null }]), 'SCHEMA_MISMATCH', /not nullable/);
  const { schema } = table.snapshot();
  assert.equal([schema.metadata.get('by'), schema.fields[0].metadata.get('unit')], ['scale', 'kg']);

  const inferred = new MemoryTable();
  inferred.append(table.snapshot());
  inferred.append([{ n: null }]);
  assert.ok(inferred.snapshot().schema.fields[0].nullable);
  assert.equal(valuesOf(inferred.snapshot(), 'n'), [1, null]);
});

test("a writer's rows appear together at commit, or never", () => {
  const table = new MemoryTable({ schema: schemaOf({ n: new arrow.Int32() }) });
  const [kept, dropped] = [table.writer(), table.writer()];
  kept.append([{ n: 1 }]);
  dropped.append([{ n: 2 }]);
  throwsCode(() => kept.append([{ n: 'x' }]), 'TYPE_MISMATCH');
  table.append([{ n: 3 }]);
  kept.append([{ n: 4 }]);
  assert.is(table.numRows, 1);
  dropped.abort();
  kept.commit();
  kept.abort();
  assert.equal(valuesOf(table.snapshot(), 'n'), [3, 1, 4]);
  throwsCode(() => kept.commit(), 'INVALID_ARGUMENT', /committed or aborted/);
  throwsCode(() => dropped.append([{ n: 5 }]), 'INVALID_ARGUMENT');
});

test('only a commit sets the schema', () => {
  const table = new MemoryTable();
  const [first, second] = [table.writer(), table.writer()];
  first.append([{ a: 1 }]);
  second.append([{ b: 1 }]);
  second.commit();
  throwsCode(() => first.commit(), 'SCHEMA_MISMATCH');
  assert.equal(toRows(table.snapshot()), [{ b: 1 }]);
});

test('maxBytes bounds appends, writers and commits', () => {
  const table = new MemoryTable({ maxBytes: 400 });
  const writer = table.writer();
  writer.append({ n: range(0, 60) });
  throwsCode(() => writer.append({ n: range(0, 41) }), 'LIMIT_EXCEEDED', /404 bytes.*maxBytes is 400/);
  table.append({ n: range(0, 100) });
  throwsCode(() => table.append({ n: range(0, 1) }), 'LIMIT_EXCEEDED');
  throwsCode(() => writer.commit(), 'LIMIT_EXCEEDED');
  assert.equal([table.numRows, table.byteLength], [100, 400]);
});

test('tables and abandoned writers hold no WebAssembly instance', () => {
  const block = toTable([{ n: 1, s: 'a' }]);
  const { Instance } = WebAssembly;
  let made = 0;
  WebAssembly.Instance = new Proxy(Instance, { construct: (_, args) => ++made && new Instance(...args) });
  try {
    for (let i = 0; i < 2000; i++) {
      const table = new MemoryTable();
      table.append(block);
      table.writer().append(block);
    }
  } finally {
    WebAssembly.Instance = Instance;
  }
  assert.is(made, 0);
});

test('bad arguments are refused', () => {
  throwsCode(() => new MemoryTable({ blockRows: 0 }), 'INVALID_ARGUMENT', /blockRows/);
  throwsCode(() => new MemoryTable({ rows: 1 }), 'INVALID_ARGUMENT', /no option "rows"/);
  throwsCode(() => new MemoryTable({ schema: {} }), 'INVALID_ARGUMENT', /Schema/);
  for (const table of [new MemoryTable(), new MemoryTable({ schema: schemaOf({ n: new arrow.Null() }) })]) {
    for (const block of [null, undefined, 'text', 7, [7], [null]]) {
      throwsCode(() => table.append(block), 'INVALID_ARGUMENT');
    }
  }
});

test.run();
