import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { tableToIPC } from 'apache-arrow';
import { Deadline, JoinIndex, join, joinAsync, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../support/errors.js';
import { KINDS, rowNumbers } from '../support/reference.js';
import { seeded } from '../support/tables.js';

const next = seeded(1);
function sideOf(rows, payload) {
  const ids = Array.from({ length: rows }, () => (next(20) ? next(150_000) : null));
  const text = ids.map((id) => (id === null ? null : `a key that is confirmed ${id}`));
  return toTable({ k: ids, text, [payload]: rowNumbers(rows) });
}
const [left, right] = [sideOf(200_000, 'l'), sideOf(120_000, 'r')];
const same = (a, b) => assert.ok(Buffer.from(tableToIPC(a)).equals(tableToIPC(b)));

async function assertWorks() {
  let stats;
  same(
    await joinAsync(left, right, { on: 'k', threads: 2, onStats: (found) => (stats = found) }),
    join(left, right, { on: 'k' }),
  );
  assert.is(stats.threads, 2);
}

test('threads give the same rows in the same order', async () => {
  for (const [i, how] of KINDS.entries()) {
    for (const strategy of ['hash', 'radix']) {
      const options = { on: i % 2 ? 'k' : 'text', how, strategy, build: i % 3 ? 'right' : 'left' };
      same(await joinAsync(left, right, { ...options, threads: i < 5 ? 2 : 3 }), join(left, right, options));
    }
  }
  await assertWorks();
});

test('calls at the same time each get their own rows', async () => {
  const options = KINDS.map((how) => ({ on: 'k', how }));
  const tables = await Promise.all(options.map((each) => joinAsync(left, right, { ...each, threads: 2 })));
  for (const [i, table] of tables.entries()) same(table, join(left, right, options[i]));
});

test('small joins and joins to an index stay on one thread', async () => {
  const threads = [];
  const onStats = (stats) => threads.push(stats.threads);
  await joinAsync({ k: [1] }, { k: [1] }, { on: 'k', onStats });
  await joinAsync(left, new JoinIndex(right, { on: 'k' }), { on: 'k', threads: 2, onStats });
  assert.equal(threads, [1, 1]);
  await rejectsCode(joinAsync(left, right, { on: 'k', threads: 0 }), 'INVALID_ARGUMENT', /threads/);
});

test('progress rises, and reaches its total once', async () => {
  const seen = [];
  await joinAsync(left, right, { on: 'k', onProgress: (done, total) => seen.push(done / total) });
  assert.ok(seen.length > 10);
  assert.equal(
    seen,
    [...seen].sort((a, b) => a - b),
  );
  assert.is(seen.indexOf(1), seen.length - 1);
});

test('the event loop turns, so an abort from a timer is seen, even if the clock stands still', async () => {
  const controller = new AbortController();
  const reason = new Error('enough');
  const big = { k: new Int32Array(30_000_000) };
  const { now } = performance;
  performance.now = () => 0;
  try {
    setImmediate(() => controller.abort(reason));
    const options = { on: 'k', threads: 1, signal: controller.signal };
    assert.is(await joinAsync(big, { k: [0] }, options).catch((error) => error), reason);
  } finally {
    performance.now = now;
  }
});

test('a timeout or an abort in any phase ends a threaded call, and the next works', async () => {
  for (const share of [0, 0.1, 0.3, 0.55]) {
    let time = 0;
    const controller = new AbortController();
    const options = { on: 'text', strategy: 'radix', threads: 2 };
    const deadline = new Deadline(1000, { now: () => time });
    const at = (action) => (done, total) => done / total >= share && action();
    await rejectsCode(
      joinAsync(left, right, { ...options, deadline, onProgress: at(() => (time = 1000)) }),
      'TIMEOUT_EXCEEDED',
    );
    const aborted = joinAsync(left, right, {
      ...options,
      signal: controller.signal,
      onProgress: at(() => controller.abort()),
    });
    assert.is((await aborted.catch((error) => error)).name, 'AbortError');
    await assertWorks();
  }
});

test('a worker that dies costs no rows, and the next call has threads again', async () => {
  const expected = join(left, right, { on: 'text', strategy: 'radix' });
  for (const share of [0.1, 0.3, 0.7]) {
    await joinAsync({ k: [1] }, { k: [1] }, { on: 'k', threads: 3 });
    const started = once(process, 'worker');
    await assertWorks();
    const [worker] = await started;
    let killed;
    const onProgress = (done, total) => {
      if (done / total >= share) killed ??= worker.terminate();
    };
    same(
      await joinAsync(left, right, {
        on: 'text',
        strategy: 'radix',
        threads: 2,
        maxRows: expected.numRows,
        onProgress,
      }),
      expected,
    );
    await killed;
    await assertWorks();
  }
});

test('the pool does not keep a process alive', () => {
  const code = `import { joinAsync } from 'arrow-join';
    let alive = false;
    process.on('worker', (worker) => worker.on('exit', () => (alive = false)) && (alive = true));
    process.on('beforeExit', () => console.log('left running', alive));
    await joinAsync({ k: [1] }, { k: [1] }, { on: 'k', threads: 2, onStats: (stats) => console.log(stats.threads) });`;
  const output = execFileSync(process.execPath, ['--input-type=module', '--eval', code], { encoding: 'utf8' });
  assert.is(output, '2\nleft running true\n');
});

test("'auto' takes threads only when both sides are large", async () => {
  const cores = Math.min(8, availableParallelism());
  const large = { k: rowNumbers(2_000_000) };
  const used = async (other, threads) => {
    let stats;
    await joinAsync(large, other, { on: 'k', threads, onStats: (found) => (stats = found) });
    return [stats.threads, stats.outputRows];
  };
  // Asking for a number waits for the workers to start, which 'auto' doesn't.
  assert.equal(await used(large, cores), [cores, 2_000_000]);
  assert.equal(await used(large, 'auto'), [cores, 2_000_000]);
  assert.equal(await used({ k: large.k.subarray(1) }, 'auto'), [1, 1_999_999]);
});

test.run();
