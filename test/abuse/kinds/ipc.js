// IPC streams and files with changed bytes, arriving whole or in pieces.
import { deepStrictEqual, strictEqual } from 'node:assert';
import * as arrow from 'apache-arrow';
import { MemoryTable } from 'arrow-join';
import { receiveTable } from 'arrow-join/ipc';
import lz4 from 'lz4js';
import { claiming, LZ4, streamOf, ZSTD, zstdRun } from '../../io/ipc/frames.js';
import { messagesOf } from '../../io/ipc/support.js';
import { everyType } from '../../memory-table/every-type.js';
import { seeded } from '../../support/tables.js';
import { damageBytes, LIMITS, pick, readBack } from './outcome.js';

const whole = everyType(12, seeded(2));
const inputs = [
  ['LZ4', streamOf({ rows: 16, values: claiming(64, lz4.compress(Buffer.alloc(64, 1))), codec: LZ4 })],
  ['Zstandard', streamOf({ rows: 4, values: claiming(16, zstdRun(16, 1)), codec: ZSTD })],
];
for (const name of whole.schema.names) {
  const table = whole.select([name, 'tiny']);
  for (const format of ['stream', 'file']) inputs.push([`${format} of ${name}`, arrow.tableToIPC(table, format)]);
  inputs.push([`blocks of ${name}`, Buffer.concat(await messagesOf([table], { blockRows: 5 }))]);
}

async function* inPieces(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

export function ipcCase(next) {
  const [label, original] = pick(next, inputs);
  const bytes = damageBytes(next, original);
  const source = next(4) ? bytes : inPieces(bytes, 50 + next(200));
  const into = new MemoryTable({ blockRows: pick(next, [5, 100]) });
  async function run() {
    const received = await receiveTable(source, { into, ...LIMITS }).catch((error) => {
      strictEqual(into.numRows, 0);
      throw error;
    });
    const rows = readBack(received);
    if (!rows || received.numCols === 0) return;
    // The first column is enough, and apache-arrow's writer merges columns whose names have become the same.
    const again = await receiveTable(arrow.tableToIPC(into.snapshot()));
    deepStrictEqual(readBack(again.selectAt([0])), readBack(received.selectAt([0])));
  }
  return { label, run };
}
