import { collect, Deadline, toRows, toTable } from 'arrow-join';
import { FooterCache, openDataset } from 'arrow-join/parquet';
import { count, from } from 'arrow-join/query';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../../support/errors.js';
import { column, editFooter, fromArrow, idFile, named, range, read } from './support/files.js';
import { withServer } from './support/server.js';

const ROWS = range(3000).map((id) => ({ id, word: id % 5 ? `w${id % 7}` : null, list: range(id % 3) }));
const GROUPS = fromArrow(toTable(ROWS), (builder, { Compression }) =>
  builder.setMaxRowGroupSize(100).setCompression(Compression.ZSTD),
);

test('what a join holds does not grow with the row groups that have passed', async () => {
  const right = [
    { word: 'w1', n: 1 },
    { word: 'none', n: 2 },
  ];
  for (const dictionaries of [false, true]) {
    for (const how of ['inner', 'full', 'anti']) {
      const peak = async (copies) => {
        let stats;
        // One request at a time, and little memory, keep what is read ahead the same.
        const dataset = await openDataset(Array(copies).fill(GROUPS), { dictionaries, concurrency: 1 });
        for await (const _ of dataset.join(right, { on: 'word', how, onStats: (value) => (stats = value) }));
        return stats.peakMemory;
      };
      assert.is(await peak(12), await peak(4), `${how}, dictionaries: ${dictionaries}`);
    }
  }
});

test('threads give the rows that one thread does, in order', async () => {
  const snappy = fromArrow(toTable(ROWS), (builder, { Compression }) => builder.setCompression(Compression.SNAPPY));
  for (const files of [[GROUPS, snappy, GROUPS], [snappy]]) {
    const dataset = await openDataset(files, { dictionaries: files.length === 1 });
    for (const where of [undefined, { word: 'w3', id: { gt: 1234 } }]) {
      assert.equal(
        toRows(await dataset.read({ where, threads: 3 })),
        toRows(await dataset.read({ where, threads: 1 })),
      );
    }
    const query = from(dataset).groupBy('word', { n: count() }).orderBy('word');
    assert.equal(await query.rows({ threads: 3 }), await query.rows({ threads: 1 }));
  }
});

test('a fault on another thread names its file, and the threads serve the next read', async () => {
  const bad = named('bad.parquet', GROUPS.slice().fill(0xee, 40, 90));
  await rejectsCode(read([GROUPS, bad], { threads: 2 }), 'BAD_DATA', /bad.parquet/);
  assert.is((await read(GROUPS, { threads: 2 })).numRows, ROWS.length);
  await rejectsCode(read(GROUPS, { threads: 0 }), 'INVALID_ARGUMENT', /threads/);
});

/** A deadline on a clock that counts how often it is read, and runs out at reading number `last`. */
function countingDeadline(last = Infinity) {
  const clock = { readings: 0 };
  clock.deadline = new Deadline(1e9, { now: () => (++clock.readings >= last ? 2e9 : clock.readings) });
  return clock;
}

test('limits are checked many times inside one large page', async () => {
  const id = Int32Array.from({ length: 4_000_000 }, (_, i) => i % 1000);
  const file = fromArrow(toTable({ id }), (builder) =>
    builder
      .setMaxRowGroupSize(id.length)
      .setWriteBatchSize(id.length)
      .setDataPageSizeLimit(2 ** 30),
  );
  const dataset = await openDataset(file);
  const clock = countingDeadline();
  for await (const _ of dataset.scan({ deadline: clock.deadline })) break;
  assert.ok(clock.readings > 30, `${clock.readings}`);
  await rejectsCode(collect(dataset.scan({ deadline: countingDeadline(25).deadline })), 'TIMEOUT_EXCEEDED');
});

test('a deadline on a clock that stands still counts the bytes that a codec gives', async () => {
  const file = fromArrow(
    toTable({ id: range(40).map((i) => `${i}`.padEnd(500_000, 'x')) }),
    (builder, { Compression }) => builder.setCompression(Compression.GZIP).setMaxRowGroupSize(1),
  );
  await rejectsCode(read(file, { deadline: new Deadline(3, { now: () => 0 }) }), 'TIMEOUT_EXCEEDED');
});

test('an abort is seen while a footer of many row groups is being read', async () => {
  const file = editFooter(idFile([1]), (footer) => {
    footer.field_4 = Array(50_000).fill(footer.field_4[0]);
  });
  const controller = new AbortController();
  const source = {
    ...named('long', file),
    async read(start, end) {
      // After the footer's second half, nothing but the parsing can let this run.
      if (end < file.length) setImmediate(() => controller.abort(new Error('stop')));
      return file.subarray(start, end);
    },
  };
  let opened = false;
  const options = { signal: controller.signal, onProgress: () => (opened = true) };
  const error = await openDataset(source, options).catch((reason) => reason);
  assert.equal([error.message, opened], ['stop', false]);
});

test('a cached file that came whole is read again once its host has replaced it, with a tag or without', async () => {
  for (const tagged of [true, false]) {
    const files = {};
    const ignoreRange = ({ headers: { etag } }) => ({ status: 200, headers: tagged ? { etag } : {}, body: files.f });
    await withServer(files, ignoreRange, async ({ url }) => {
      const cache = new FooterCache();
      for (const id of [1, 1, 2, 2]) {
        files.f = idFile([id]);
        assert.equal(column(await read(url('f'), {}, { cache })), [id]);
      }
    });
  }
});

test('a reply that stalls is asked for again after idleTimeout, for a footer and for data', async () => {
  const stallEveryOther = (reply, { number }) => (number % 2 ? reply : new Promise(() => {}));
  await withServer({ f: idFile([1, 2]) }, stallEveryOther, async ({ url }) => {
    const options = { idleTimeout: 300, cache: new FooterCache() };
    assert.equal(column(await read(url('f'), { timeout: 20_000 }, options)), [1, 2]);
  });
});

test.run();
