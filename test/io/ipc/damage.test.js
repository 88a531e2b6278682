import * as arrow from 'apache-arrow';
import { MemoryTable } from 'arrow-join';
import { receiveTable } from 'arrow-join/ipc';
import lz4 from 'lz4js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../../support/errors.js';
import { valuesOf } from '../../support/tables.js';
import { batchOf, claiming, endMarker, frame, LZ4, schemaMessage, streamOf, words, ZSTD, zstdRun } from './frames.js';
import { messagesOf, numbered, scripted } from './support.js';

test('LZ4, Zstandard and buffers left as they were are read, with no codec registered', async () => {
  const plain = Buffer.alloc(16, 1);
  for (const [codec, values] of [
    [LZ4, claiming(16, lz4.compress(plain))],
    [ZSTD, claiming(16, zstdRun(16, 1))],
    [ZSTD, claiming(-1, plain)],
  ]) {
    assert.equal(valuesOf(await receiveTable(streamOf({ rows: 4, values, codec })), 'n'), Array(4).fill(0x01010101));
    assert.not(arrow.compressionRegistry.get(codec));
  }
  const values = claiming(24, zstdRun(16, 1));
  await rejectsCode(receiveTable(streamOf({ rows: 4, values, codec: ZSTD })), 'BAD_DATA', /24 bytes/);
  await rejectsCode(receiveTable(streamOf({ rows: 4, values, codec: 5 })), 'BAD_DATA', /compression/);
});

test('a claim past maxMemory is refused before it is waited for or allocated', async () => {
  const claims = [
    words(-1, 2 ** 30, 0),
    batchOf({ rows: 4, values: words(1, 2, 3, 4), bodyLength: 2 ** 40 }),
    batchOf({ rows: 2 ** 30, values: words(1, 2) }),
    batchOf({ rows: 4, values: claiming(2 ** 30, zstdRun(16, 1)), codec: ZSTD }),
    batchOf({ rows: 4, values: claiming(2 ** 50, lz4.compress(words(1))), codec: LZ4 }),
  ];
  for (const claim of claims) {
    const source = scripted();
    source.push(schemaMessage, claim);
    const before = process.memoryUsage().arrayBuffers;
    await rejectsCode(receiveTable(source.stream, { maxMemory: 2 ** 24 }), 'LIMIT_EXCEEDED', /maxMemory is 16777216/);
    assert.ok(process.memoryUsage().arrayBuffers - before < 2 ** 22);
    assert.ok(source.cancelled);
  }
});

test('a batch with fewer bytes than its rows need is BAD_DATA', async () => {
  for (const rows of [3, 1_000_000]) {
    await rejectsCode(receiveTable(streamOf({ rows, values: words(1, 2) })), 'BAD_DATA', /"n".*shorter/);
  }
});

test('bytes that are not Arrow say so', async () => {
  const page = '<!DOCTYPE html><title>Bad gateway</title>';
  await rejectsCode(
    receiveTable(new Response(page, { status: 502 })),
    'BAD_DATA',
    /502.*not Arrow IPC.*Bad gateway.*HTML/,
  );
  for (const text of ['', '{}', '{"error":"no"}', 'PAR1....', 'ARROGANT, and long enough']) {
    await rejectsCode(receiveTable(new Response(text)), 'BAD_DATA', /not Arrow IPC/);
  }
  await rejectsCode(receiveTable(new Response(null, { status: 204 })), 'BAD_DATA', /empty/);
  await rejectsCode(receiveTable(endMarker), 'BAD_DATA', /schema/);
  await rejectsCode(receiveTable(Buffer.concat([schemaMessage, schemaMessage])), 'BAD_DATA', /second schema/);
});

test('a stream or file cut at any byte is BAD_DATA, and commits nothing', async () => {
  const table = await receiveTable(Buffer.concat(await messagesOf(numbered(2, 3))));
  const into = new MemoryTable();
  for (const format of ['stream', 'file']) {
    const bytes = arrow.tableToIPC(table, format);
    for (let end = 0; end < bytes.length; end++) {
      await rejectsCode(receiveTable(bytes.subarray(0, end), { into }), 'BAD_DATA', end > 6 ? /cut short/ : undefined);
    }
  }
  assert.is(into.numRows, 0);
});

test('a list whose item field is missing is BAD_DATA', async () => {
  const struct = new arrow.Struct([]);
  const list = Object.create(struct, { typeId: { value: arrow.Type.List } });
  const schema = frame(new arrow.Schema([new arrow.Field('tags', list)]));
  await rejectsCode(receiveTable(Buffer.concat([schema, endMarker])), 'BAD_DATA', /"tags".*lacks/);
});

test('fields nested too deeply, or in a circle, are refused', async () => {
  const nested = (depth) => new arrow.Field('a', depth ? new arrow.Struct([nested(depth - 1)]) : new arrow.Int8());
  await rejectsCode(receiveTable(frame(new arrow.Schema([nested(100)]))), 'LIMIT_EXCEEDED', /nested/);

  const bytes = frame(new arrow.Schema([nested(1)]));
  const follow = (position) => position + bytes.readInt32LE(position);
  const member = (table, place) => follow(table + bytes.readInt16LE(table - bytes.readInt32LE(table) + 4 + 2 * place));
  const field = follow(member(member(follow(8), 2), 1) + 4);
  const child = member(field, 5) + 4;
  bytes.writeInt32LE(field - child, child);
  await rejectsCode(receiveTable(bytes), 'BAD_DATA', /repeats itself/);
});

test.run();
