import * as arrow from 'apache-arrow';
import { BodyCompression, BufferRegion, FieldNode, Message, RecordBatch } from 'apache-arrow/ipc/metadata/message';
import { MemoryTable, toRows } from 'arrow-join';
import { receiveTable } from 'arrow-join/ipc';
import lz4 from 'lz4js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { everyType } from '../memory/every-type.js';
import { rejectsCode } from '../support/errors.js';
import { seeded, valuesOf } from '../support/tables.js';
import { messagesOf, numbered, scripted } from './support.js';

const [LZ4, ZSTD] = [0, 1];
const [schemaMessage, , endMarker] = await messagesOf(numbered(1, 4));
const words = (...values) => Buffer.from(Int32Array.from(values).buffer);
const padded = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / 8) * 8);

function frame(header, bodyLength = 0) {
  const metadata = padded(Message.encode(Message.from(header, bodyLength)));
  return Buffer.concat([words(-1, metadata.length), metadata]);
}

/** A batch of one Int32 column, whose claims need not be true. */
function batchOf({ rows, values, codec, bodyLength = padded(values).length }) {
  const regions = [new BufferRegion(0, 0), new BufferRegion(0, values.length)];
  const compression = codec === undefined ? null : new BodyCompression(codec);
  const header = new RecordBatch(rows, [new FieldNode(rows, 0)], regions, compression);
  return Buffer.concat([frame(header, bodyLength), padded(values)]);
}

const streamOf = (batch) => Buffer.concat([schemaMessage, batchOf(batch), endMarker]);
const claiming = (length, bytes) => Buffer.concat([Buffer.from(BigInt64Array.of(BigInt(length)).buffer), bytes]);
/** A Zstandard frame of one run: `length` bytes, each `byte`. */
const zstdRun = (length, byte) => Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, length, (length << 3) | 3, 0, 0, byte]);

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

test('changed bytes give only checked rows or an ArrowJoinError', async () => {
  const next = seeded(Number(process.env.SEED ?? 11));
  const whole = everyType(12, next);
  const inputs = whole.schema.names.flatMap((name) =>
    ['stream', 'file'].map((format) => arrow.tableToIPC(whole.select([name, 'tiny']), format)),
  );
  inputs.push(streamOf({ rows: 16, values: claiming(64, lz4.compress(Buffer.alloc(64, 1))), codec: LZ4 }));
  inputs.push(streamOf({ rows: 4, values: claiming(16, zstdRun(16, 1)), codec: ZSTD }));
  const extremes = [0, 1, -1, -8, 127, 2 ** 16, 2 ** 24, 2 ** 31 - 1, -(2 ** 31)];
  const outcomes = new Set();
  for (let round = 0; round < Number(process.env.ROUNDS ?? 3000); round++) {
    const bytes = Buffer.from(inputs[next(inputs.length)]);
    for (let changes = 1 + next(3); changes > 0; changes--) {
      if (next(2)) bytes[next(bytes.length)] = next(256);
      else bytes.writeInt32LE(extremes[next(extremes.length)], next(bytes.length >> 2) * 4);
    }
    const into = new MemoryTable({ blockRows: next(2) ? 5 : 100 });
    const result = await receiveTable(bytes, { into, maxMemory: 2 ** 24 }).catch((error) => error);
    outcomes.add(result.code ?? 'rows');
    if (result instanceof Error) assert.equal([result.name, into.numRows], ['ArrowJoinError', 0], result.stack);
    else if (result.numRows < 1000) {
      const again = await receiveTable(arrow.tableToIPC(into.snapshot()));
      assert.equal(toRows(again.selectAt([0])), toRows(result.selectAt([0])), `round ${round}`);
    }
  }
  assert.equal([...outcomes].sort(), ['BAD_DATA', 'LIMIT_EXCEEDED', 'rows']);
});

test.run();
