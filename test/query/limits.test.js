import { col, count, from, max, sum } from 'arrow-join/query';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../support/errors.js';
import { rowNumbers } from '../support/reference.js';

/** A stream of `batches` tables, which notes how far it was read and whether it was stopped. */
function watched(batches, rows = 1000) {
  const seen = { batches: 0, stopped: false };
  const id = rowNumbers(rows);
  const table = { id, text: Array.from(id, (row) => `group ${row % 50}`) };
  async function* stream() {
    try {
      while (seen.batches++ < batches) yield table;
    } finally {
      seen.stopped = true;
    }
  }
  return [stream(), seen];
}

test('limit stops the reading that it makes needless', async () => {
  const [stream, seen] = watched(Infinity);
  const rows = await from(stream)
    .join({ id: [7] }, { on: 'id' })
    .limit(2, 1)
    .rows();
  assert.is(rows.length, 2);
  assert.equal(seen, { batches: 3, stopped: true });
});

test('leaving the loop stops the sources, and nothing is read ahead', async () => {
  const [stream, seen] = watched(Infinity);
  for await (const _ of from(stream).where({ id: 1 }).stream()) if (seen.batches === 2) break;
  assert.equal(seen, { batches: 2, stopped: true });
});

test('an aggregate or a top-N over a stream holds no more after 300 batches than after 10', async () => {
  const steps = [
    (query) => query.groupBy('text', { n: count(), total: sum(col('id').mul(2)), last: max('text') }),
    (query) => query.join({ id: rowNumbers(500) }, { on: 'id', how: 'full' }).groupBy([], { n: count() }),
    (query) => query.distinct('text'),
    (query) => query.orderBy({ column: 'text', descending: true }).limit(20),
  ];
  for (const add of steps) {
    const peaks = [];
    for (const batches of [10, 300]) {
      await add(from(watched(batches)[0])).collect({ onStats: ({ peakMemory }) => peaks.push(peakMemory) });
    }
    assert.ok(peaks[1] <= peaks[0] * 1.05, `${peaks} for ${add}`);
  }
});

test('a timeout, an abort and a source that fails each end the query and its sources', async () => {
  const total = (stream) => from(stream).groupBy([], { n: count() });
  const [endless, seen] = watched(Infinity);
  await rejectsCode(total(endless).collect({ timeout: 400 }), 'TIMEOUT_EXCEEDED');
  assert.ok(seen.stopped);

  const controller = new AbortController();
  const stalled = { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => controller.abort()) }) };
  const aborted = await total(stalled)
    .collect({ signal: controller.signal })
    .catch((thrown) => thrown);
  assert.is(aborted, controller.signal.reason);

  const [other, otherSeen] = watched(Infinity);
  async function* failing() {
    yield { id: [1] };
    throw new RangeError('The source broke.');
  }
  const error = await from(other)
    .join(failing(), { on: 'id' })
    .collect()
    .catch((thrown) => thrown);
  assert.match(error.message, /The source broke/);
  assert.ok(otherSeen.stopped);
});

test('maxRows counts the output, and maxMemory names spill', async () => {
  const table = { id: rowNumbers(200_000) };
  await rejectsCode(from(table).collect({ maxRows: 10 }), 'LIMIT_EXCEEDED', /maxRows/);
  const joined = from(table).join(table, { on: 'id' }).groupBy([], { n: count() });
  assert.equal(await joined.rows({ maxRows: 10 }), [{ n: 200_000 }]);
  await rejectsCode(joined.collect({ maxMemory: 2 ** 19 }), 'LIMIT_EXCEEDED', /"spill"/);
});

test('progress never falls and ends at its total, and threads give the same rows', async () => {
  const id = rowNumbers(400_000);
  const query = from({ id, bucket: id.map((row) => row % 1000) })
    .where(col('id').add(1).gt(10))
    .join({ id: id.slice(0, 300_000).reverse() }, { on: 'id' })
    .groupBy('bucket', { total: sum('id'), last: max('id') })
    .orderBy('total');
  const calls = [];
  const one = await query.rows({ threads: 1, onProgress: (...call) => calls.push(call) });
  assert.ok(calls.length > 2 && calls.every(([done], i) => i === 0 || done >= calls[i - 1][0]));
  assert.equal(
    calls.filter(([done, total]) => done === total),
    [calls.at(-1)],
  );
  let stats;
  assert.equal(await query.rows({ threads: 2, onStats: (given) => (stats = given) }), one);
  assert.equal([stats.threads, stats.outputRows], [2, 1000]);
});

test.run();
