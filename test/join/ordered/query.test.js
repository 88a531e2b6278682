import { crossJoin, joinAsOf, joinRange, toRows, toTable } from 'arrow-join';
import { from } from 'arrow-join/query';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { seeded } from '../../support/tables.js';
import { ALIKE, drawSides, MEASURED, MIXED, pairsOf } from './support.js';

async function* inBatches(table, next) {
  let row = 0;
  do {
    const end = row + 1 + next(20);
    yield table.slice(row, end);
    row = end;
  } while (row < table.numRows);
}

const mixed = MIXED.map(({ kinds }) => kinds);
const JOINS = {
  joinAsOf: {
    call: joinAsOf,
    kinds: [...MEASURED, ...mixed],
    names: [['t'], ['t']],
    draw: (next) => ({
      on: 't',
      direction: ['backward', 'forward', 'nearest'][next(3)],
      how: ['left', 'inner'][next(2)],
    }),
  },
  joinRange: {
    call: joinRange,
    kinds: [...ALIKE, ...mixed],
    names: [
      ['a', 'b'],
      ['c', 'd'],
    ],
    draw: (next) => ({
      left: next(2) ? 'a' : ['a', 'b'],
      right: ['c', 'd'],
      how: ['inner', 'left', 'semi', 'anti'][next(4)],
    }),
  },
};

for (const [name, { call, kinds, names, draw }] of Object.entries(JOINS)) {
  test(`${name} of a stream, as a query's step, gives what it does of the whole table`, async () => {
    const next = seeded(11);
    for (let round = 0; round < 200; round++) {
      const [left, right] = drawSides(next, kinds[round % kinds.length], names).map(({ table }) => table);
      const options = { ...draw(next), by: next(2) ? 'k' : undefined };
      const streamed = await from(inBatches(left, next))[name](right, options).collect();
      assert.equal(pairsOf(streamed), pairsOf(call(left, right, options)), `round ${round}`);
    }
  });
}

test("crossJoin as a query's step gives what the function does", async () => {
  const [left, right] = [toTable({ a: [1, 2, 3] }), { b: ['x', 'y'] }];
  assert.equal(
    await from(inBatches(left, () => 1))
      .crossJoin(right)
      .rows(),
    toRows(crossJoin(left, right)),
  );
});

test('a result too large for memory streams', async () => {
  const rows = 3000;
  const points = { p: Int32Array.from({ length: rows }, (_, row) => row) };
  const intervals = { from: new Int32Array(rows), to: new Int32Array(rows).fill(rows) };
  for (const query of [
    from(points).joinRange(intervals, { left: 'p', right: ['from', 'to'] }),
    from(points).crossJoin(intervals),
  ]) {
    let total = 0;
    for await (const batch of query.stream({ maxMemory: 2 ** 22 })) total += batch.numRows;
    assert.is(total, rows * rows);
  }
});

test('a stream holds after 1,000 batches what it held after 10', async () => {
  const next = seeded(12);
  const draw = (rows) => ({
    k: Int32Array.from({ length: rows }, () => next(3)),
    t: Int32Array.from({ length: rows }, () => next(1000)),
  });
  const [batch, right] = [draw(200), draw(500)];
  right.u = right.t.map((start) => start + 9);
  for (const step of [
    (query) => query.joinAsOf(right, { on: 't', by: 'k', direction: 'nearest' }),
    (query) => query.joinRange(right, { left: 't', right: ['t', 'u'], by: 'k' }),
  ]) {
    const peaks = [];
    for (const count of [10, 1000]) {
      async function* batches() {
        for (let i = 0; i < count; i++) yield batch;
      }
      const onStats = ({ peakMemory }) => peaks.push(peakMemory);
      for await (const _ of step(from(batches())).stream({ onStats }));
    }
    assert.ok(peaks[0] > 0);
    assert.is(peaks[1], peaks[0]);
  }
});

test.run();
