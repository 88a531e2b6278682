// Streams as other writers leave them, and streams for other readers.
import { readFileSync } from 'node:fs';
import * as arrow from 'apache-arrow';
import { MemoryTable, toRows, toTable } from 'arrow-join';
import { receiveTable, sendTable } from 'arrow-join/ipc';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { everyType } from '../../memory-table/every-type.js';
import { rejectsCode, throwsCode } from '../../support/errors.js';
import { sampleFolder } from '../../support/samples.js';
import { seeded, valuesOf } from '../../support/tables.js';
import { endMarker, frame } from './frames.js';
import { messagesOf, numbered } from './support.js';

const WRITERS = sampleFolder('writers');
const testWithSamples = WRITERS ? test : test.skip;
const sample = (name) => readFileSync(WRITERS + name);
const OPTIONAL = { endMarker: 'optional' };

test('with an optional end marker, a stream may end after any message, but not inside one', async () => {
  const messages = await messagesOf(numbered(2, 3), { blockRows: 3 });
  const bytes = Buffer.concat(messages);
  const rowsAtEnd = new Map([0, 3, 6, 6].map((rows, i) => [Buffer.concat(messages.slice(0, i + 1)).length, rows]));
  for (let end = 0; end <= bytes.length; end++) {
    const [into, part] = [new MemoryTable(), new Blob([bytes.subarray(0, end)])];
    const received = receiveTable(part, { ...OPTIONAL, into });
    if (rowsAtEnd.has(end)) assert.is((await received).numRows, rowsAtEnd.get(end));
    else assert.not.match((await rejectsCode(received, 'BAD_DATA')).message, 'endMarker');
    assert.is(into.numRows, rowsAtEnd.get(end) ?? 0);
  }
  await rejectsCode(receiveTable(bytes.subarray(0, -8)), 'BAD_DATA', /endMarker: 'optional'/);
  await rejectsCode(receiveTable(bytes, { endMarker: false }), 'INVALID_ARGUMENT', /'?"optional/);
});

testWithSamples("pyarrow's stream without an end marker is read when asked", async () => {
  const bytes = sample('pyarrow-no-end-marker.arrows');
  await rejectsCode(receiveTable(bytes), 'BAD_DATA', /endMarker: 'optional'/);
  const rows = toRows(await receiveTable(bytes, OPTIONAL));
  assert.ok(rows.length > 0);
  assert.equal(rows, toRows(arrow.tableFromIPC(bytes)));
});

testWithSamples("pyarrow's run-end encoding is named", () =>
  rejectsCode(receiveTable(sample('pyarrow-run-ends.arrow')), 'BAD_DATA', /^Column .*RunEndEncoded.*not supported/),
);

test('a type that apache-arrow lacks is named with its column, however deep it is', async () => {
  for (const [typeId, name] of [
    [22, 'RunEndEncoded'],
    [25, 'ListView'],
    [26, 'LargeListView'],
  ]) {
    const inner = Object.create(new arrow.Field('inner', new arrow.Struct([])), { typeId: { value: typeId } });
    const schema = frame(new arrow.Schema([new arrow.Field('tags', new arrow.Struct([inner]))]));
    const message = new RegExp(`^Column "tags" uses the Arrow type ${name},`);
    await rejectsCode(receiveTable(Buffer.concat([schema, endMarker])), 'BAD_DATA', message);
  }
});

test("dictionaries: 'replace' sends no delta, and the same values", async () => {
  const next = seeded(4);
  const types = { d: new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32()) };
  const values = Array.from({ length: 12_000 }, (_, i) => (next(9) ? `value ${next(i + 1)}` : null));
  const blocks = Array.from({ length: 24 }, (_, i) => toTable({ d: values.slice(i * 500, i * 500 + 500) }, { types }));
  const isDelta = (bytes) => bytes.length > 8 && new arrow.MessageReader(bytes).readMessage().header().isDelta === true;
  for (const dictionaries of ['delta', 'replace']) {
    const messages = await messagesOf(blocks, { blockRows: 700, dictionaries });
    assert.is(messages.some(isDelta), dictionaries === 'delta');
    assert.equal([...arrow.tableFromIPC(Buffer.concat(messages)).getChild('d')], values);
    assert.equal(valuesOf(await receiveTable(Buffer.concat(messages)), 'd'), values);
  }
  throwsCode(() => sendTable([], { dictionaries: true }), 'INVALID_ARGUMENT', /"replace"/);
});

test('apache-arrow reads every type as it was sent, and equal tables give equal bytes', async () => {
  for (let seed = 1; seed <= 5; seed++) {
    const send = async () => Buffer.concat(await messagesOf([everyType(40, seeded(seed))], { blockRows: 7 * seed }));
    const [table, bytes] = [everyType(40, seeded(seed)), await send()];
    const read = arrow.tableFromIPC(bytes);
    assert.is(String(read.schema), String(table.schema));
    assert.equal(toRows(read), toRows(table));
    assert.ok(bytes.equals(await send()));
  }
});

test('columns that share one dictionary on the wire both get it', async () => {
  const coded = arrow.vectorFromArray(['a', 'b', null], new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8()));
  const received = await receiveTable(arrow.tableToIPC(new arrow.Table({ x: coded, y: coded })));
  assert.equal([valuesOf(received, 'x'), valuesOf(received, 'y')], Array(2).fill(['a', 'b', null]));
});

test.run();
