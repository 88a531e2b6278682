// Each round runs an insert, an upsert, a delete, a split and an index build at once, with a crash one step later than
// the round before. Calls that fail are repeated. Every index must then hold what some order of the three writes gives.
import { toRows } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { seeded, shuffle } from '../../bench/support/random.js';
import { assertHolds, BY_CITY, cutAt, TRIPS, tripsOf, useCluster } from './cluster.js';

const cluster = useCluster(test);
const IDS = 20;
const OPTIONS = { ...TRIPS, ranges: cutAt(TRIPS.schema.fields[0].type, IDS / 2) };
const CITIES = ['Accra', 'Lima', 'Oslo', 'Quito', null];
const ORDERS = ['012', '021', '102', '120', '201', '210'];
const MAX_TRIES = 10;

const textOf = (rows) => JSON.stringify(rows.map(({ id, city, note }) => [id, city, note.slice(0, 12)]).sort());

async function repeat(call, harmless = /^$/) {
  for (let tries = 1; ; tries++) {
    try {
      return await call();
    } catch (error) {
      if (harmless.test(error.message)) return undefined;
      if (error.code !== 'FETCH_FAILED' || tries === MAX_TRIES) throw error;
    }
  }
}

/** Plays one round, and returns whether it had enough steps to reach its crash. */
async function play(step) {
  const next = seeded(step);
  const name = `round ${step}`;
  const rowsOf = (label, count, noteBytes = 0) =>
    Array.from({ length: count }, (_, i) => ({
      id: next(10) ? next(IDS) : null,
      city: CITIES[next(CITIES.length)],
      note: `${label} ${i}`.padEnd(noteBytes, '.'),
    }));
  // In a third of the rounds, the insert takes two chunks.
  const [first, inserted, upserted] = [
    rowsOf('first', 30),
    rowsOf('insert', 20, next(3) ? 0 : 10_000),
    rowsOf('upsert', 5),
  ];
  const [column, value] = next(2) ? ['city', CITIES[next(4)]] : ['id', upserted.find(({ id }) => id !== null).id];
  const table = await cluster.create(name, OPTIONS);
  await table.insert(first, { id: 'first' });
  await table.addIndex('city', BY_CITY);

  const writes = [
    [() => table.insert(inserted, { id: 'insert', maxMemory: 2 ** 20 }), (rows) => [...rows, ...inserted]],
    [
      () => table.upsert(upserted, { id: 'upsert' }),
      (rows) => [...rows.filter((row) => !upserted.some(({ id }) => id === row.id)), ...upserted],
    ],
    [() => table.delete({ [column]: value }, { id: 'delete' }), (rows) => rows.filter((row) => row[column] !== value)],
  ];
  const split = [next(2), { index: next(2) ? 'base' : 'city' }];
  const calls = [
    ...writes.map(
      ([call]) =>
        () =>
          repeat(call),
    ),
    () => repeat(() => table.splitTablet(...split), /^Cannot split/),
    () => repeat(() => table.addIndex('note', { keys: ['note'] }), /already/),
  ];
  const owner = `table "${name}"`;
  await cluster.faults({ step, ...[{ self: true }, { other: owner }, { self: true, other: owner }][next(3)] });
  await Promise.all(shuffle(calls, next).map((call) => call()));
  const crashed = (await cluster.faults()).step <= 0;
  await cluster.watch();

  const found = textOf(toRows(await table.scan()));
  const models = ORDERS.map((order) => [...order].reduce((rows, write) => writes[write][1](rows), first));
  const model = models.find((rows) => textOf(rows) === found);
  assert.ok(model, `${name} ends with rows that no order gives`);
  await table.insert(first, { id: 'first' });
  for (const [call] of writes) await call();
  await assertHolds(table, tripsOf(model), name);
  assert.ok(
    (await table.tablets()).some(({ index }) => index === 'note'),
    name,
  );
  await table.drop();
  return crashed;
}

test('concurrent writes, a split and an index build agree with a model, after a crash at any step', async () => {
  // Rounds differ in length, so it goes on until several in a row have ended before their crash.
  let step = 0;
  for (let spared = 0; spared < 5; ) spared = (await play(++step)) ? 0 : spared + 1;
  assert.ok(step > 60, `${step}`);
});

test.run();
