import { Deadline, join, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { rowNumbers } from '../support/reference.js';
import { startWorker } from '../support/workerd.js';

const small = toTable({ k: rowNumbers(10) });
const large = toTable({ k: rowNumbers(300_000), v: new Float64Array(300_000) });

test('a timeout of 0 has already expired', () => {
  throwsCode(() => join(small, small, { on: 'k', timeout: 0 }), 'TIMEOUT_EXCEEDED', /0 ms/);
});

test('fractions of a millisecond, and more than a second, mean just that', () => {
  for (const ms of [0.5, 1500]) {
    let time = 0;
    const deadline = new Deadline(ms, { now: () => time });
    time = ms - 0.125;
    assert.equal([deadline.remaining, deadline.cap(9000), deadline.cap(0.0625)], [0.125, 0.125, 0.0625]);
    assert.is(join(small, small, { on: 'k', deadline }).numRows, 10);
    time = ms;
    throwsCode(
      () => join(small, small, { on: 'k', deadline, timeout: 1e6 }),
      'TIMEOUT_EXCEEDED',
      new RegExp(`${ms} ms`),
    );
    time += 1;
    assert.is(deadline.remaining, 0);
  }
});

test('the deadline is checked all the way through every strategy, and the next call works', () => {
  for (const strategy of ['direct', 'hash', 'radix']) {
    let readings = 0;
    const attempt = (ms) =>
      join(large, large, { on: 'k', strategy, deadline: new Deadline(ms, { now: () => readings++ }) });
    attempt(Infinity);
    const checks = readings;
    assert.ok(checks > 50);
    for (let tenth = 1; tenth < 10; tenth++) throwsCode(() => attempt((checks * tenth) / 10), 'TIMEOUT_EXCEEDED');
    assert.is(attempt(2 * checks).numRows, 300_000);
  }
});

test('under a clock that stands still, counted work fires the deadline', () => {
  const frozen = (ms) => ({ on: 'k', deadline: new Deadline(ms, { now: () => 0 }) });
  throwsCode(() => join(large, large, frozen(0.1)), 'TIMEOUT_EXCEEDED');
  assert.is(join(large, large, frozen(1)).numRows, 300_000);
});

test('an abort throws its reason', () => {
  const reason = new Error('stop');
  assert.throws(
    () => join(small, small, { on: 'k', signal: AbortSignal.abort(reason) }),
    (error) => error === reason,
  );
});

test('maxRows allows exactly that many', () => {
  assert.is(join(small, small, { on: 'k', maxRows: 10 }).numRows, 10);
  throwsCode(() => join(small, small, { on: 'k', maxRows: 9 }), 'LIMIT_EXCEEDED', /10 rows.*maxRows is 9/);
});

test('maxMemory bounds the peak, and an exploding join is refused with its count', () => {
  for (const maxMemory of [2 ** 10, 2 ** 20, 2 ** 22]) {
    throwsCode(() => join(large, large, { on: 'k', maxMemory }), 'LIMIT_EXCEEDED', /maxMemory/);
  }
  let peak;
  join(large, large, { on: 'k', maxMemory: 2 ** 23, onStats: ({ peakMemory }) => (peak = peakMemory) });
  assert.ok(peak > 2 ** 22 && peak <= 2 ** 23);
  const equal = { k: new Int32Array(30_000), v: new Float64Array(30_000) };
  throwsCode(() => join(equal, equal, { on: 'k' }), 'LIMIT_EXCEEDED', /900000000 rows.*maxMemory/);
});

test('it joins inside workerd, where maxMemory is 64 MiB', async () => {
  const worker = await startWorker(`
    import { join, joinAsync, toRows } from 'arrow-join';
    export default {
      async fetch() {
        const rows = toRows(join([{ id: 1 }, { id: 2 }], [{ id: 2, tags: ['x'] }], { on: 'id', how: 'left' }));
        const equal = { k: new Int32Array(5000) };
        const refusal = await joinAsync(equal, equal, { on: 'k', threads: 2 }).catch((error) => error.message);
        return Response.json({ rows, refusal });
      },
    };`);
  try {
    const { rows, refusal } = await (await worker.dispatchFetch('http://localhost/')).json();
    assert.equal(rows, [
      { id: 1, tags: null },
      { id: 2, tags: ['x'] },
    ]);
    assert.match(refusal, /maxMemory is 67108864/);
  } finally {
    await worker.dispose();
  }
});

test.run();
