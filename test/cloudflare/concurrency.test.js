// Each test holds one call at a chosen step, and runs others meanwhile. No outcome depends on how long a step takes.
import { join } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../support/errors.js';
import { assertHolds, assertSameRows, BY_CITY, gate, holdAt, TRIPS, trips, until, useCluster } from './cluster.js';

const cluster = useCluster(test);
/** Makes an insert of some hundred kilobytes take several chunks. */
const CHUNKED = { maxMemory: 2 ** 20 };
const long = (from, to) => trips(from, to, 200);
const CHANGES = { split: (table) => table.splitTablet(1), build: (table) => table.addIndex('city', BY_CITY) };

async function filled(name, rows = trips(0, 400), options = TRIPS) {
  const table = await cluster.create(name, options);
  await table.insert(rows);
  return table;
}

for (const [kind, change] of Object.entries(CHANGES)) {
  for (const point of ['after copy', 'before release', 'after release']) {
    test(`inserts wait for a ${kind} that is ${point}, and reads neither lose nor repeat a row`, async () => {
      const table = await filled(`${kind} ${point}`);
      const other = await cluster.open(`${kind} ${point}`);
      const [hold, refused] = [holdAt(), gate()];
      await cluster.watch({ [point]: hold, 'turned away write': refused.open });
      const changing = change(table);
      await hold.reached;
      if (point === 'after copy') assertSameRows(await other.scan(), trips(0, 400));
      const inserting = other.insert(trips(400, 800));
      await refused;
      const reading = other.join(trips(0, 400).select(['note']), { on: 'note', how: 'semi' });
      hold.resume();
      await Promise.all([changing, inserting]);
      assertSameRows(await reading, trips(0, 400));
      await assertHolds(table, trips(0, 800));
    });
  }

  for (const nth of [1, 2]) {
    test(`a streamed insert goes on across a ${kind} after its item ${nth} of 2`, async () => {
      const table = await filled(`streamed ${kind} ${nth}`, long(0, 100));
      const hold = holdAt(nth);
      await cluster.watch({ 'after item': hold });
      const inserting = table.insert({ $stream: [long(100, 1500), long(1500, 3000)] }, CHUNKED);
      await hold.reached;
      await change(table);
      await assertHolds(table, long(0, 100));
      hold.resume();
      await inserting;
      await assertHolds(table, long(0, 3000));
    });
  }

  test(`an insert that reached some tablets is completed by a repeat after a ${kind}`, async () => {
    const table = await cluster.create(`partial ${kind}`, TRIPS);
    let [calls, written] = [0, 0];
    const landed = gate();
    await cluster.watch({
      'before write': () => (++calls > 2 ? new Error('Lost') : undefined),
      'after write': () => ++written === 2 && landed.open(),
    });
    await rejectsCode(table.insert(trips(0, 400), { id: 'one' }), 'FETCH_FAILED');
    await landed;
    await until(() => calls === 4);
    await cluster.watch();
    const sizes = await table.tablets();
    if (kind === 'build') await change(table);
    await table.splitTablet(sizes.findIndex(({ numRows }) => numRows > 0));
    if (kind === 'build') await table.splitTablet(1, { index: 'city' });
    await table.insert(trips(0, 400), { id: 'one' });
    await assertHolds(table, trips(0, 400));
  });

  test(`a ${kind} with a stalled tablet ends at its deadline, and is undone`, async () => {
    const table = await filled(`stalled ${kind}`);
    const before = await table.tablets();
    const stall = gate();
    await cluster.watch({ 'before receive': () => stall });
    const limits = { timeout: 300 };
    const changing =
      kind === 'split' ? table.splitTablet(1, limits) : table.addIndex('city', { ...BY_CITY, ...limits });
    await rejectsCode(changing, 'TIMEOUT_EXCEEDED');
    assert.equal(await table.tablets(), before);
    await table.insert(trips(400, 500));
    await until(async () => !(await cluster.ownerState(`stalled ${kind}`)).pending);
    await cluster.watch();
    stall.open();
    await change(table);
    await assertHolds(table, trips(0, 500));
  });
}

test('many inserts, splits and an index build at once lose and repeat nothing', async () => {
  const table = await filled('busy', long(0, 200));
  const writers = [0, 1, 2].map(async (writer) => {
    const own = await cluster.open('busy');
    for (let i = 0; i < 4; i++) {
      const from = 200 + (writer * 4 + i) * 700;
      await own.insert(long(from, from + 700), { id: `${from}`, ...(i % 2 ? CHUNKED : {}) });
    }
  });
  const changes = async () => {
    await table.splitTablet(0);
    await Promise.all([table.addIndex('city', BY_CITY), table.splitTablet(3)]);
    await table.splitTablet(1, { index: 'city' });
  };
  await Promise.all([...writers, changes()]);
  await assertHolds(table, long(0, 8600));
});

test('an abort undoes an index build', async () => {
  const table = await filled('aborted');
  const [hold, cancelled] = [holdAt(), gate()];
  await cluster.watch({ 'after copy': hold, abort: () => hold.reached, 'after cancel': cancelled.open });
  const error = await table.addIndex('city', { ...BY_CITY, signal: { $abortAt: 'abort' } }).catch((thrown) => thrown);
  assert.is(error.message, 'Stopped.');
  await cancelled;
  await table.insert(trips(400, 500));
  hold.resume();
  assert.is((await table.tablets()).length, 4);
  await assertHolds(table, trips(0, 500));
});

const hidden = async (name) => (await cluster.sql(name, 'SELECT id FROM blocks WHERE attempt IS NOT NULL')).length;

test('tablets discard the blocks of an insert whose source fails', async () => {
  const table = await filled('failed');
  await cluster.watch({ 'after item': () => new Error('Source broke') });
  const error = await table.insert({ $stream: [long(0, 2000)] }, CHUNKED).catch((thrown) => thrown);
  assert.match(error.message, /Source broke/);
  for (const name of await cluster.objects('failed')) await until(async () => (await hidden(name)) === 0);
  await assertHolds(table, trips(0, 400));
});

test('tablets discard them by themselves at the deadline, and then refuse the commit', async () => {
  const table = await filled('expired');
  const [name] = await cluster.objects('expired');
  const hold = holdAt();
  await cluster.watch({ 'after item': hold });
  const inserting = table.insert({ $stream: [long(0, 2000)] }, CHUNKED);
  await hold.reached;
  assert.ok((await hidden(name)) > 0);
  // As if the time had passed.
  await cluster.sql(name, 'UPDATE attempts SET expires = 1');
  await cluster.call('wake', [name]);
  await until(async () => (await hidden(name)) === 0);
  hold.resume();
  await rejectsCode(inserting, 'TIMEOUT_EXCEEDED', /gave up/);
  await assertHolds(table, trips(0, 400));
});

test('a stalled tablet does not hold a caller past its deadline', async () => {
  const table = await filled('stalled');
  const stall = gate();
  await cluster.watch({ 'before read': () => stall, 'before write': () => stall });
  const limits = { timeout: 100 };
  await rejectsCode(table.scan(limits), 'TIMEOUT_EXCEEDED');
  await rejectsCode(table.join([{ id: 1 }], { on: 'id', ...limits }), 'TIMEOUT_EXCEEDED');
  await rejectsCode(table.insert(trips(400, 500), { id: 'late', ...limits }), 'TIMEOUT_EXCEEDED');
  stall.open();
  await table.insert(trips(400, 500), { id: 'late' });
  assertSameRows(await table.join(trips(0, 9), { on: 'id' }), join(trips(0, 500), trips(0, 9), { on: 'id' }));
});

const LARGE = trips(0, 1200, 5000);

test('a read that has begun keeps its rows through inserts and a split, and takes pages only as they are wanted', async () => {
  const table = await filled('reading', LARGE, { ...TRIPS, ranges: undefined });
  const [parent] = await cluster.objects('reading');
  const hold = holdAt();
  await cluster.watch({ 'after batch': hold });
  const reading = table.scan();
  await hold.reached;
  await table.insert(trips(5000, 5010));
  await table.splitTablet(0);
  assert.not(await cluster.isErased(parent));
  hold.resume();
  assertSameRows(await reading, LARGE);
  await until(() => cluster.isErased(parent));
});

test('a tablet lets go when its reader leaves, or is frozen past the deadline', async () => {
  const table = await filled('frozen', LARGE, { ...TRIPS, ranges: undefined });
  const [parent] = await cluster.objects('frozen');
  await cluster.watch({ 'after batch': () => new Error('Enough') });
  assert.match((await table.scan().catch((thrown) => thrown)).message, /Enough/);
  const hold = holdAt();
  await cluster.watch({ 'after batch': hold });
  const reading = table.scan({ timeout: 1500 });
  await Promise.race([hold.reached, reading.catch(() => {})]);
  await table.drop();
  await until(() => cluster.isErased(parent));
  hold.resume();
  await rejectsCode(reading, 'TIMEOUT_EXCEEDED');
});

test.run();
