// The soak's calls. Each takes the limits to run under and a source of random numbers.
import { strictEqual } from 'node:assert';
import * as api from 'arrow-join';
import { receiveTable, sendTable } from 'arrow-join/ipc';
import { FooterCache, listR2, listS3, openDataset } from 'arrow-join/parquet';
import { idFile, named, range } from '../io/parquet/support/files.js';
import { everyType } from '../memory-table/every-type.js';
import { KINDS } from '../support/reference.js';
import { seeded } from '../support/tables.js';
import { pick } from './kinds/outcome.js';

const ROWS = 20;
const whole = everyType(ROWS, seeded(5));
const id = Int32Array.from(range(ROWS));
const tables = whole.schema.names.map((name) => api.toTable({ id, [name]: whole.getChild(name) }));
const plain = range(ROWS).map((row) => ({ id: row, label: `row ${row}` }));
const index = new api.JoinIndex(plain, { on: 'id' });
const ranges = api.RangeRouter.balanced([id], 4);
const router = new api.TabletRouter({ keys: ['id'], indexes: { base: { ranges } } });
const file = idFile(range(ROWS), { rowGroupSize: 8 });
const cache = new FooterCache({ maxBytes: 2 ** 16 });
const dataset = await openDataset([named('a', file), named('b', file)]);
const never = () => new Promise(() => {});

/** Every key is on both sides once, so that every kind of join but anti has all the rows. */
function joining(call) {
  return async (limits, next) => {
    const how = pick(next, KINDS);
    const options = { on: 'id', how, strategy: pick(next, ['auto', 'hash', 'radix']), ...limits };
    const rows = await call(pick(next, tables), pick(next, [plain, index, pick(next, tables)]), options, next);
    strictEqual(rows, how === 'anti' ? 0 : ROWS);
  };
}

async function leaveEarly(stream) {
  for await (const _ of stream) break;
}

/** Calls that end by themselves. */
export const CALLS = {
  join: joining((left, right, options) => api.join(left, right, options).numRows),
  joinIndices: joining((left, right, options) => api.joinIndices(left, right, options).left.length),
  joinAsync: joining(
    async (left, right, options, next) =>
      (await api.joinAsync(left, right, { ...options, threads: 1 + next(2) })).numRows,
  ),
  joinStream: joining(
    async (left, right, options) =>
      (await api.collect(api.joinStream([left.slice(0, 7), left.slice(7)], right, options))).numRows,
  ),
  joinStreamLeft: (limits) => leaveEarly(api.joinStream([plain, plain], plain, { on: 'id', ...limits })),
  isIn: (limits, next) => strictEqual(api.isIn(pick(next, tables), index, { on: 'id', ...limits }).length, ROWS),
  JoinIndex(limits, next) {
    const built = new api.JoinIndex(pick(next, tables), { on: 'id', ...limits });
    if (next(2)) built.dispose();
  },
  toRows: (_, next) => strictEqual(api.toRows(next(2) ? plain : pick(next, tables)).length, ROWS),
  MemoryTable(_, next) {
    const [table, block] = [new api.MemoryTable({ blockRows: 30 }), pick(next, tables)];
    const writer = table.writer();
    table.append(block);
    writer.append(block);
    const ending = pick(next, ['commit', 'abort', 'neither']);
    writer[ending]?.();
    strictEqual(table.snapshot().numRows, ending === 'commit' ? 2 * ROWS : ROWS);
  },
  async transfer(limits, next) {
    const stream = sendTable(pick(next, tables), { blockRows: 8, idleTimeout: 60_000, ...(next(2) ? limits : {}) });
    strictEqual(
      (await receiveTable(stream, { into: new api.MemoryTable(), idleTimeout: 60_000, ...limits })).numRows,
      ROWS,
    );
  },
  sendTableLeft: (limits, next) => leaveEarly(sendTable(pick(next, tables), { blockRows: 8, ...limits })),
  route: () => strictEqual(api.RangeRouter.fromJSON(ranges.split([3]).toJSON()).route([id]).length, ROWS),
  balanced: () => strictEqual(api.RangeRouter.balanced([id], 5).overlapping([0], [ROWS]).length, 5),
  split: (limits, next) => strictEqual(router.split(pick(next, tables), limits).length, 4),
  async openDataset(limits, next) {
    const source = { ...named(`file ${next(1000)}`, file), version: '1' };
    strictEqual((await openDataset(source, { cache, ...limits })).numRows, ROWS);
  },
  read: async (limits) => strictEqual((await dataset.read({ where: { id: { lt: 5 } }, ...limits })).numRows, 10),
  scanLeft: (limits) => leaveEarly(dataset.scan(limits)),
  datasetJoin: async (limits) =>
    strictEqual((await api.collect(dataset.join(plain, { on: 'id', ...limits }))).numRows, 2 * ROWS),
};

async function* stalling(...first) {
  yield* first;
  await never();
}

/** Calls whose source never answers, so that only a timeout or an abort ends them. */
export const STALLS = {
  collect: (limits) => api.collect(stalling(...whole.batches), limits),
  joinStream: (limits) => api.collect(api.joinStream(stalling(plain), index, { on: 'id', ...limits })),
  receiveTable: (limits) => receiveTable(new ReadableStream(), limits),
  sendTable: (limits) => receiveTable(sendTable(stalling(plain), limits)),
  openDataset: (limits) => openDataset({ ...named('stalled', file), read: never }, { cache, ...limits }),
  fetch: (limits) => openDataset('http://localhost/a.parquet', { fetch: never, cache, ...limits }),
  listS3: (limits) => listS3('http://localhost/bucket', { fetch: never, ...limits }),
  listR2: (limits) => listR2({ list: never, get: never, head: never }, limits),
};
