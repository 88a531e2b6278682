import * as arrow from 'apache-arrow';
import { join, RangeRouter } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../support/errors.js';
import { tableOf } from '../support/tables.js';
import { assertSameRows, BY_CITY, cutAt, TRIPS, trips, useCluster } from './cluster.js';

const cluster = useCluster(test);
const KINDS = ['inner', 'left', 'semi', 'anti'];
const rows = trips(0, 2000);
const cities = [
  { name: 'Oslo', note: 'north' },
  { name: 'Oslo', note: 'again' },
  { name: 'Accra', note: null },
  { name: null, note: 'nowhere' },
  { name: 'Zagreb', note: 'no trips' },
];
const byName = { leftOn: 'city', rightOn: 'name' };
let table;

test.before(async () => {
  table = await cluster.create('trips', TRIPS);
  await table.insert(rows);
});

async function checkJoins(left, right, [leftRows, rightRows], options) {
  for (const how of KINDS) {
    const expected = join(leftRows, rightRows, { ...options, how, maxMemory: undefined });
    assertSameRows(await left.join(right, { ...options, how }), expected, `${how} ${JSON.stringify(options)}`);
  }
}

test('a small side that is sent to every tablet gives the rows of a single-process join', async () => {
  await checkJoins(table, cities, [rows, cities], byName);
  await checkJoins(table, cities, [rows, cities], { ...byName, nullsEqual: true, suffix: '_city' });
  await checkJoins(table, [], [rows, []], byName);
  const narrow = { ...byName, columns: ['note_right', 'id'] };
  assertSameRows(await table.join(cities, narrow), join(rows, cities, narrow));
  assert.is(cluster.stats.requests, 4);
});

test('where an index is ranged on the keys, each tablet gets only its own rows, and the rest are skipped', async () => {
  const right = [3, 260.5, 261, 261, 1e12, null].map((id, rank) => ({ id, rank }));
  await checkJoins(table, right, [rows, right], { on: 'id' });
  await checkJoins(table, right, [rows, right], { on: 'id', nullsEqual: true });
  await checkJoins(table, trips(0, 300), [rows, trips(0, 300)], { on: ['city', 'id'] });
  await table.join(right.slice(1, 4), { on: 'id' });
  assert.is(cluster.stats.requests, 1);
  const wide = trips(0, 1000, 200);
  await table.join(wide, { on: 'id' });
  const routed = cluster.stats.bytesSent;
  await table.join(wide, { on: 'note' });
  assert.ok(cluster.stats.bytesSent > 3.8 * routed);
});

test('GLOBAL IN sends only distinct keys, and a join only the columns that it shows', async () => {
  const right = trips(0, 20_000, 50);
  assertSameRows(await table.join(right, { on: 'city', how: 'semi' }), join(rows, right, { on: 'city', how: 'semi' }));
  assert.ok(cluster.stats.bytesSent < 4 * 1000, `${cluster.stats.bytesSent}`);
  await table.join(trips(0, 100, 5000), { on: 'id', columns: ['id', 'city_right'] });
  assert.ok(cluster.stats.bytesSent < 10_000, `${cluster.stats.bytesSent}`);
});

test('two sharded tables join range by range, with other boundaries and key types', async () => {
  const ids = [null, -5, 2 ** 40, ...Array.from({ length: 400 }, (_, i) => (i * i) % 1100)];
  const fares = tableOf({
    trip: [new arrow.Int64(), ids.map((id) => (id === null ? null : BigInt(id)))],
    fare: [new arrow.Float64(), ids.map((_, i) => i)],
  });
  const other = await cluster.create('fares', { schema: fares.schema, keys: ['fare'] });
  await other.insert(fares);
  const keys = { leftOn: 'id', rightOn: 'trip' };
  await rejectsCode(table.join(other, keys), 'INVALID_ARGUMENT', /"fares" has no index on "trip".*addIndex/);
  await rejectsCode(table.join(other, { leftOn: 'note', rightOn: 'trip' }), 'TYPE_MISMATCH');

  const ranges = cutAt(new arrow.Int64(), 100, 500, 600, 2 ** 35);
  await (await cluster.open('fares')).addIndex('trip', { keys: ['trip'], ranges });
  await checkJoins(table, other, [rows, fares], keys);
  assert.is(cluster.stats.requests, 4 + 2 + 1 + 2 + 2);
  await (await cluster.open('fares')).splitTablet(1, { index: 'trip' });
  await checkJoins(table, other, [rows, fares], { ...keys, nullsEqual: true });
  await checkJoins(other, table, [fares, rows], { leftOn: 'trip', rightOn: 'id' });
});

test('a table joins itself by an index of two columns', async () => {
  const few = trips(0, 1500);
  const own = await cluster.create('self', { ...TRIPS, ...BY_CITY });
  await own.insert(few);
  const ranges = RangeRouter.balanced([few.getChild('city'), few.getChild('id')], 3);
  await own.addIndex('both', { keys: ['city', 'id'], ranges });
  await checkJoins(own, own, [few, few], { on: ['id', 'city'] });
});

test('tablets larger than maxMemory scan and join, block by block', async () => {
  const maxMemory = 12 * 2 ** 20;
  const make = (count, step) =>
    tableOf({
      id: [new arrow.Int32(), Array.from({ length: count }, (_, i) => (i * step) % 5000)],
      text: [new arrow.Utf8(), Array.from({ length: count }, (_, i) => String(i).padEnd(4000, '.'))],
    });
  const [leftRows, rightRows] = [make(4000, 1), make(4000, 2)];
  const [left, right] = await Promise.all(
    ['left', 'right'].map((name) => cluster.create(name, { schema: leftRows.schema, keys: ['id'] })),
  );
  await left.insert(leftRows, { maxMemory });
  await right.insert(rightRows, { maxMemory });
  assert.ok((await right.tablets())[0].byteLength > maxMemory);
  assertSameRows(await left.scan({ maxMemory }), leftRows);
  assert.ok(cluster.stats.peakMemory <= maxMemory);
  const small = [{ id: 7 }, { id: 3999 }];
  assertSameRows(await left.join(small, { on: 'id', maxMemory }), join(leftRows, small, { on: 'id' }));

  for (const how of KINDS.slice(0, 2)) {
    const options = { on: 'id', how, columns: ['id', 'text_right'] };
    assertSameRows(await left.join(right, { ...options, maxMemory }), join(leftRows, rightRows, options), how);
  }
});

test('semi and anti joins are right when the keys of one range come in several pieces', async () => {
  const make = (step) =>
    tableOf({ key: [new arrow.Utf8(), Array.from({ length: 3000 }, (_, i) => String(i * step).padEnd(1500, '.'))] });
  const [leftRows, rightRows] = [make(1), make(2)];
  const [left, right] = await Promise.all(
    ['ones', 'twos'].map((name) => cluster.create(name, { schema: leftRows.schema, keys: ['key'] })),
  );
  await Promise.all([left.insert(leftRows), right.insert(rightRows)]);
  for (const how of KINDS.slice(2)) {
    const found = await left.join(right, { on: 'key', how, maxMemory: 16 * 2 ** 20 });
    assertSameRows(found, join(leftRows, rightRows, { on: 'key', how }), how);
  }
});

test('errors keep their codes, from the caller and from a tablet', async () => {
  await rejectsCode(table.join(cities, { leftOn: 'id', rightOn: 'name' }), 'TYPE_MISMATCH', /"id".*"name"/);
  await rejectsCode(table.join(cities, { on: 'city' }), 'UNKNOWN_COLUMN', /right table/);
  await rejectsCode(table.join(cities, { ...byName, how: 'full' }), 'INVALID_ARGUMENT', /"how"/);
  await rejectsCode(table.join(cities, {}), 'INVALID_ARGUMENT', /"on"/);
  await rejectsCode(table.join(cities, { ...byName, maxRows: 10 }), 'LIMIT_EXCEEDED', /maxRows is 10/);
  await rejectsCode(table.scan({ maxMemory: 5000 }), 'LIMIT_EXCEEDED', /A stored block/);
  await cluster.watch({ 'before read': () => new Error('Disk on fire') });
  await rejectsCode(table.join(cities, byName), 'FETCH_FAILED', /Disk on fire/);
});

test.run();
