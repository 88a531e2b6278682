import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import * as arrow from 'apache-arrow';
import { MemoryTable, toRows, toTable } from 'arrow-join';
import { receiveTable, sendTable } from 'arrow-join/ipc';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Budget } from '../../../dist/base/budget.js';
import { decodeTable, encodeTable } from '../../../dist/io/ipc/bytes.js';
import { everyType } from '../../memory-table/every-type.js';
import { rejectsCode, throwsCode } from '../../support/errors.js';
import { samplePaths } from '../../support/samples.js';
import { assertRows, comparable, seeded, valuesOf } from '../../support/tables.js';
import { messagesOf, numbered, scripted, settle } from './support.js';

const wireOf = async (blocks, options) => arrow.tableFromIPC(Buffer.concat(await messagesOf(blocks, options)));
const sizesOf = (table) => table.batches.map(({ numRows }) => numRows);
const codedBlock = (values, indices = new arrow.Int8()) =>
  toTable({ d: values }, { types: { d: new arrow.Dictionary(new arrow.Utf8(), indices) } });

/** The bytes in small chunks, all through one buffer. */
async function* trickle(bytes, next) {
  const buffer = new Uint8Array(40);
  for (let position = 0; position < bytes.length; ) {
    const part = bytes.subarray(position, position + next(position < 20 ? 3 : 38));
    buffer.set(part, 1);
    yield buffer.subarray(1, 1 + part.length);
    position += part.length;
  }
}

test('the sender squashes small blocks and cuts large ones', async () => {
  assert.equal(sizesOf(await wireOf(numbered(25, 10), { blockRows: 100 })), [100, 100, 50]);
  assert.equal(sizesOf(await wireOf(numbered(2, 130), { blockRows: 100 })), [100, 100, 60]);
  assert.equal(sizesOf(await wireOf(numbered(2, 130), { blockBytes: 400 })), [100, 100, 60]);
});

test('every kind of source gives the same rows, in either format', async () => {
  const next = seeded(3);
  const table = everyType(20, next);
  const legacy = arrow.RecordBatchStreamWriter.writeAll(table, { writeLegacyIpcFormat: true }).toUint8Array(true);
  for (const bytes of [arrow.tableToIPC(table), arrow.tableToIPC(table, 'file'), legacy]) {
    const sources = [
      bytes,
      bytes.slice().buffer,
      Buffer.concat([Buffer.alloc(3), bytes]).subarray(3),
      new Blob([bytes]),
      new Blob([bytes]).stream(),
      new Response(bytes),
      new Request('http://localhost/', { method: 'POST', body: bytes }),
      trickle(bytes, next),
    ];
    for (const source of sources) assert.equal(toRows(await receiveTable(source)), toRows(table));
  }
});

test('the result does not point into the bytes it came from', async () => {
  const bytes = encodeTable(numbered(1, 100_000)[0]);
  const table = await receiveTable(bytes);
  bytes.fill(0);
  assert.is(table.getChild('n').get(99_999), 99_999);
});

test('a table with no rows keeps its schema and metadata', async () => {
  const { fields } = everyType(1, seeded(1)).schema;
  const schema = new arrow.Schema(fields, new Map([['origin', 'test']]));
  const received = await receiveTable(sendTable(new MemoryTable({ schema }).snapshot()));
  assert.equal([String(received.schema), received.schema.metadata.get('origin')], [String(schema), 'test']);
  assertRows(received, []);
  assert.is((await receiveTable(sendTable([].values()))).numCols, 0);
  assert.equal(toRows(await receiveTable(sendTable([{ '': 1 }]))), [{ '': 1 }]);
  assert.is((await receiveTable(sendTable([{}, {}]))).numRows, 2);
});

test('a dictionary is sent once, then only what is new', async () => {
  const blocks = [
    ['a', 'b'],
    ['b', 'a'],
    ['c', 'a'],
  ].map((values) => codedBlock(values));
  const messages = await messagesOf(blocks, { blockRows: 2 });
  assert.is(messages.length, 7, 'a schema, two dictionary batches, three batches and the end');
  const wire = arrow.tableFromIPC(Buffer.concat(messages));
  assert.equal([...wire.batches[2].getChild('d').data[0].dictionary], ['a', 'b', 'c']);
});

test('a stream may hold more values than its indices can number, or than maxMemory', async () => {
  for (const [indices, maxMemory] of [[new arrow.Int8()], [new arrow.Int32(), 100_000]]) {
    const values = Array.from({ length: 4000 }, (_, i) => `a value with the number ${i}`);
    const blocks = Array.from({ length: 80 }, (_, i) => codedBlock(values.slice(i * 50, i * 50 + 50), indices));
    const bytes = Buffer.concat(await messagesOf(blocks, { blockRows: 75, maxMemory }));
    assert.equal([...arrow.tableFromIPC(bytes).getChild('d')], values);
    assert.equal(valuesOf(await receiveTable(bytes), 'd'), values);
  }
});

test('the source is read only as fast as the stream', async () => {
  let taken = 0;
  function* counted() {
    for (const block of numbered(100, 5)) yield ++taken && block;
  }
  const reader = sendTable(counted(), { blockRows: 10 }).getReader();
  await settle();
  assert.is(taken, 0);
  for (let i = 0; i < 3; i++) await reader.read();
  await settle();
  assert.is(taken, 4);
  await reader.cancel();
});

test('both ends report the same transfer', async () => {
  const stats = [];
  const onStats = ({ blocks, rows, bytes, ms }) => stats.push([blocks, rows, bytes, ms.work > 0, ms.wait >= 0]);
  await receiveTable(sendTable(numbered(5, 10).values(), { blockRows: 20, onStats }), { onStats });
  const { length } = Buffer.concat(await messagesOf(numbered(5, 10), { blockRows: 20 }));
  assert.equal(stats, Array(2).fill([3, 50, length, true, true]));
});

test("the sender's failures reach the receiver, and nothing is committed", async () => {
  const into = new MemoryTable();
  const send = (blocks, options) => receiveTable(sendTable(blocks, { blockRows: 1, ...options }), { into });
  await rejectsCode(send([[{ a: 1 }], [{ b: 1 }]].values()), 'SCHEMA_MISMATCH');
  await rejectsCode(send([[{ a: null }], [{ a: 1 }]].values()), 'SCHEMA_MISMATCH', /from the start/);
  await rejectsCode(send(numbered(3, 2).values(), { maxRows: 5 }), 'LIMIT_EXCEEDED', /maxRows/);
  await rejectsCode(send('text'), 'INVALID_ARGUMENT');
  const broken = new Error('broken');
  async function* failing() {
    yield [{ a: 1 }];
    throw broken;
  }
  assert.is(await send(failing()).catch((error) => error), broken);
  assert.is(into.numRows, 0);
});

test('a table that cannot take the rows refuses them early', async () => {
  const messages = await messagesOf(numbered(3, 100), { blockRows: 100 });
  const other = new MemoryTable();
  other.append([{ text: 'a' }]);
  for (const [options, count, code] of [
    [{ into: other }, 1, 'SCHEMA_MISMATCH'],
    [{ into: new MemoryTable({ maxBytes: 500 }) }, 3, 'LIMIT_EXCEEDED'],
    [{ maxRows: 150 }, 3, 'LIMIT_EXCEEDED'],
  ]) {
    const source = scripted();
    source.push(...messages.slice(0, count));
    await rejectsCode(receiveTable(source.stream, options), code);
    assert.ok(source.cancelled);
  }
});

test('overlapping transfers each commit whole, and return only their own rows', async () => {
  const into = new MemoryTable({ blockRows: 8 });
  const send = (from) => sendTable({ n: Array.from({ length: 50 }, (_, i) => from + i) }, { blockRows: 3 });
  const tables = await Promise.all([0, 50].map((from) => receiveTable(send(from), { into })));
  assert.equal(
    valuesOf(into.snapshot(), 'n'),
    tables.flatMap((table) => valuesOf(table, 'n')),
  );
  assert.equal([into.numRows, tables[1].numRows], [100, 50]);
});

test('maxMemory bounds what is received', async () => {
  const blocks = numbered(400, 1000);
  const send = () => sendTable(blocks.values(), { maxMemory: 2 ** 18 });
  await rejectsCode(receiveTable(send(), { maxMemory: 2 ** 20 }), 'LIMIT_EXCEEDED', /maxMemory/);
  assert.is((await receiveTable(send(), { maxMemory: 2 ** 21 })).numRows, 400_000);
});

test('a table encodes to bytes and back, synchronously', () => {
  const [table, budget] = [everyType(50, seeded(2)), new Budget()];
  const bytes = encodeTable(table, budget);
  assert.is(bytes.buffer.byteLength, bytes.length);
  assertRows(decodeTable(bytes, budget), toRows(table));
  assert.is(budget.held, 0);
});

test('bad arguments are refused', async () => {
  throwsCode(() => sendTable([], { blockRows: -1 }), 'INVALID_ARGUMENT', /blockRows/);
  await rejectsCode(receiveTable(new Uint8Array(0), { into: [] }), 'INVALID_ARGUMENT', /MemoryTable/);
  for (const source of [null, 'text', {}]) await rejectsCode(receiveTable(source), 'INVALID_ARGUMENT', /Response/);
  const used = new Response('x');
  await used.text();
  await rejectsCode(receiveTable(used), 'INVALID_ARGUMENT', /already/);
  const text = scripted();
  text.push('text');
  await rejectsCode(receiveTable(text.stream), 'INVALID_ARGUMENT', /bytes/);
  await rejectsCode(receiveTable(text.stream), 'INVALID_ARGUMENT', /locked/);
});

const samples = samplePaths('arrow');
if (samples.length === 0) test.skip("Apache's sample files are read", () => {});
for (const path of samples) {
  test(`${basename(path)} is read, and sent on`, async () => {
    const bytes = new Uint8Array(readFileSync(path));
    // apache-arrow cannot list a struct with two fields of one name, which is that file's third column.
    const count = path.includes('duplicate') ? 2 : Infinity;
    const columnsOf = (table) => table.schema.fields.slice(0, count).map((_, i) => comparable(table.getChildAt(i)));
    const received = await receiveTable(bytes);
    assert.equal(columnsOf(await receiveTable(sendTable(received, { blockRows: 3 }))), columnsOf(received));
    if (/lz4|zstd/.test(path)) {
      assert.is(received.numRows, 60);
      assert.equal(valuesOf(received, 'ints').slice(0, 3), [42, 43, 44]);
    } else if (path.includes('duplicate')) {
      assert.equal(received.schema.fields.slice(0, 2).map(String), ['ints: Int8', 'ints: Int32']);
    } else assert.equal(columnsOf(received), columnsOf(arrow.tableFromIPC(bytes)));
  });
}

test.run();
