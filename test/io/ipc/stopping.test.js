// A transfer stops soon after it is told to, however large one message is, and never waits for its source to agree.
import { PassThrough } from 'node:stream';
import * as arrow from 'apache-arrow';
import { BodyCompression, BufferRegion, FieldNode, RecordBatch } from 'apache-arrow/ipc/metadata/message';
import { Deadline, MemoryTable, toTable } from 'arrow-join';
import { receiveTable, sendTable } from 'arrow-join/ipc';
import lz4 from 'lz4js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../../support/errors.js';
import { claiming, endMarker, frame, LZ4 } from './frames.js';
import { messagesOf, numbered } from './support.js';

const ROWS = 2 ** 18;

/** One batch of `count` LZ4 columns of a MiB each. The last is damaged, so BAD_DATA shows that it was reached. */
function compressedBatch(count) {
  const values = claiming(ROWS * 4, lz4.compress(Buffer.alloc(ROWS * 4, 7)));
  const broken = claiming(ROWS * 4, Buffer.alloc(8));
  const columns = Array.from({ length: count }, (_, i) => i);
  const regions = columns.flatMap((i) => [
    new BufferRegion(0, 0),
    i < count - 1 ? new BufferRegion(broken.length, values.length) : new BufferRegion(0, broken.length),
  ]);
  const header = new RecordBatch(
    ROWS,
    columns.map(() => new FieldNode(ROWS, 0)),
    regions,
    new BodyCompression(LZ4),
  );
  const schema = new arrow.Schema(columns.map((i) => new arrow.Field(`c${i}`, new arrow.Int32())));
  return Buffer.concat([frame(schema), frame(header, broken.length + values.length), broken, values, endMarker]);
}

/** Receives `bytes` under a clock that stands still, and aborts at the first turn of the event loop. */
async function abortAtFirstTurn(bytes, options) {
  const [real, controller] = [performance, new AbortController()];
  globalThis.performance = { now: () => 0 };
  setImmediate(() => controller.abort('stop'));
  try {
    return await receiveTable(bytes, { ...options, signal: controller.signal }).catch((error) => error);
  } finally {
    globalThis.performance = real;
  }
}

test('an abort or a deadline is seen between the buffers of a compressed batch', async () => {
  const bytes = compressedBatch(48);
  await rejectsCode(receiveTable(bytes), 'BAD_DATA', /LZ4/);
  assert.is(await abortAtFirstTurn(bytes), 'stop');
  await rejectsCode(receiveTable(bytes, { deadline: new Deadline(1, { now: () => 0 }) }), 'TIMEOUT_EXCEEDED');
});

test('a large batch is stored in steps, which give the same rows and let an abort in', async () => {
  const n = Int32Array.from({ length: 3_000_000 }, (_, i) => i);
  const bytes = arrow.tableToIPC(toTable({ n }));
  assert.ok(Buffer.from((await receiveTable(bytes)).getChild('n').toArray().buffer).equals(Buffer.from(n.buffer)));
  const into = new MemoryTable();
  assert.equal([await abortAtFirstTurn(bytes, { into }), into.numRows], ['stop', 0]);
  await rejectsCode(receiveTable(bytes, { maxMemory: 2 ** 23 }), 'LIMIT_EXCEEDED');
  await rejectsCode(receiveTable(bytes, { into: new MemoryTable({ maxBytes: 2 ** 22 }) }), 'LIMIT_EXCEEDED');
});

test('a dictionary of more entries than one step takes arrives whole', async () => {
  const d = Array.from({ length: 70_000 }, (_, i) => `v${i}`);
  const table = toTable({ d }, { types: { d: new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32()) } });
  assert.is([...(await receiveTable(arrow.tableToIPC(table))).getChild('d')].join(), d.join());
});

test('a stalled Node stream is destroyed at either end', async () => {
  for (const start of [receiveTable, (source, options) => sendTable(source, options).getReader().read()]) {
    const source = new PassThrough();
    await rejectsCode(start(source, { idleTimeout: 5 }), 'TIMEOUT_EXCEEDED');
    assert.ok(source.destroyed);
  }
});

test('a source that never acknowledges its cancellation holds up neither a result nor a failure', async () => {
  const deaf = (...items) =>
    new ReadableStream({
      start: (controller) => items.map((item) => controller.enqueue(item)),
      cancel: () => new Promise(() => {}),
    });
  assert.is((await receiveTable(deaf(...(await messagesOf(numbered(1, 4)))))).numRows, 4);
  await rejectsCode(receiveTable(deaf(Buffer.from('not Arrow'))), 'BAD_DATA');
  await rejectsCode(receiveTable(sendTable(deaf([{ a: 1 }], [{ b: 1 }]))), 'SCHEMA_MISMATCH');
});

test.run();
