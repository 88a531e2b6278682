import { readFileSync } from 'node:fs';
import * as arrow from 'apache-arrow';
import { join, toRows } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../support/errors.js';
import { tableOf, valuesOf } from '../support/tables.js';
import { assertHolds, assertSameRows, BY_CITY, cutAt, TRIPS, trips, useCluster } from './cluster.js';

const cluster = useCluster(test);
const int32 = new arrow.Int32();
const counts = async (table) => (await table.tablets()).map(({ numRows }) => numRows);

test('rows go to the tablet of their range, and a scan gives them range by range', async () => {
  const table = await cluster.create('ranged', TRIPS);
  assertSameRows(await table.scan(), trips(0, 0));
  await table.insert([{ id: 900, city: 'Oslo' }, { id: 250 }, { note: 'x' }, { id: 249 }]);
  assert.is(cluster.stats.requests, 3);
  await table.insert([]);
  await table.insert({ note: ['y'], city: [null], id: [3] });
  assert.equal(await counts(table), [3, 1, 0, 1]);
  assert.equal(valuesOf(await table.scan({ columns: ['note', 'id'] }), 'id'), [null, 249, 3, 250, 900]);
});

test('a repeat with the same id adds nothing, even after a split and an index build', async () => {
  const table = await cluster.create('repeats', TRIPS);
  const id = `it's\0"one"`;
  await table.insert(trips(0, 500), { id });
  await table.insert(trips(0, 500), { id });
  await table.addIndex('city', BY_CITY);
  await table.splitTablet(1);
  await table.splitTablet(0, { index: 'city' });
  await table.insert(trips(0, 500), { id });
  await table.insert({ $stream: [trips(0, 100), trips(100, 500)] }, { id });
  await table.insert(trips(500, 600), { id: 'two' });
  await assertHolds(table, trips(0, 600));
});

test('a split cuts at the median, and erases the tablet that it replaces', async () => {
  const table = await cluster.create('median', { ...TRIPS, ranges: undefined });
  await rejectsCode(table.splitTablet(0), 'INVALID_ARGUMENT', /no rows/);
  await table.insert(Array.from({ length: 1000 }, (_, i) => ({ id: i * i })));
  const [parent] = await cluster.objects('median');
  await table.splitTablet(0);
  await table.splitTablet(1);
  assert.equal(await counts(table), [500, 250, 250]);
  assert.ok(await cluster.isErased(parent));
  await rejectsCode(table.splitTablet(3), 'INVALID_ARGUMENT', /no tablet 3 .* last is 2/);
  await table.addIndex('city', BY_CITY);
  await rejectsCode(table.splitTablet(0, { index: 'city' }), 'INVALID_ARGUMENT', /one key/);
});

test('a handle whose layout is stale reloads it', async () => {
  const table = await cluster.create('stale', TRIPS);
  await table.insert(trips(0, 300));
  const stale = await Promise.all([0, 1, 2, 3].map(() => cluster.open('stale')));
  await table.splitTablet(2);
  await table.splitTablet(2);
  await table.addIndex('city', BY_CITY);
  await stale[0].insert(trips(300, 600));
  await assertHolds(table, trips(0, 600));
  assertSameRows(await stale[1].scan(), trips(0, 600));
  assertSameRows(await stale[2].scan({ index: 'city' }), trips(0, 600));
  assertSameRows(await stale[3].join(trips(0, 50), { on: 'id' }), join(trips(0, 600), trips(0, 50), { on: 'id' }));
});

test('blocks are about 1 MiB, whether rows come one at a time or all at once', async () => {
  const table = await cluster.create('blocks', { ...TRIPS, ranges: undefined });
  const [name] = await cluster.objects('blocks');
  const sizes = async () => (await cluster.sql(name, 'SELECT size FROM blocks')).map(({ size }) => size / 2 ** 20);
  await table.insert(trips(0, 10_000, 1000));
  assert.ok(
    (await sizes()).every((size) => size > 0.5 && size < 1.1),
    `${await sizes()}`,
  );
  const before = (await sizes()).length;
  for (let row = 10_000; row < 10_020; row++) await table.insert(trips(row, row + 1, 1000));
  assert.is((await sizes()).length, before + 5);
  assert.equal(toRows(await table.scan()), toRows(trips(0, 10_020, 1000)));
});

test('a value longer than a row of SQLite, nested columns and more values than narrow indices hold all come back', async () => {
  const make = (id, text, first) =>
    tableOf({
      id: [new arrow.Int64(), Array.from({ length: 100 }, (_, i) => BigInt(id + i))],
      text: [new arrow.Utf8(), Array.from({ length: 100 }, (_, i) => (i === 5 ? text : null))],
      tag: [new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8()), Array.from({ length: 100 }, (_, i) => first + i)],
      list: [new arrow.List(new arrow.Field('item', int32, true)), Array.from({ length: 100 }, (_, i) => [i, null])],
    });
  const parts = [make(0, 'é'.repeat(2_500_000), 'a'), make(2 ** 40, '', 'b'), make(-500, '', 'c')];
  const table = await cluster.create('shapes', { schema: parts[0].schema, keys: ['id'], ranges: cutAt(int32, -450) });
  await table.insert({ $stream: parts });
  await table.splitTablet(1);
  assert.equal(await counts(table), [50, 125, 125]);
  assertSameRows(await table.scan(), join(parts, [], { on: 'id', how: 'anti' }));
});

test('millions of very narrow rows are inserted, split and joined within the default maxMemory', async () => {
  const key = new Int8Array(5_000_000).map((_, i) => i % 100);
  const rows = arrow.makeTable({ key });
  const table = await cluster.create('narrow', { schema: rows.schema, keys: ['key'], ranges: cutAt(int32, 99) });
  await table.insert(rows);
  await table.splitTablet(0);
  assert.is((await table.join([{ key: 7 }], { on: 'key' })).numRows, 50_000);
});

test('names full of quotes and slashes are kept apart', async () => {
  const names = [`a/b`, `a"/"b`, `a'; DROP TABLE blocks; --`, '../../x\\', 'tablet 1', '\ud800', '\ud801', '\0'];
  for (const [id, name] of names.entries()) {
    const table = await cluster.create(name, { ...TRIPS, ranges: undefined });
    await table.addIndex(name, { keys: ['note'] });
    await table.insert([{ id }]);
  }
  for (const [id, name] of names.entries()) {
    assert.equal(valuesOf(await (await cluster.open(name)).scan({ index: name }), 'id'), [id]);
  }
  const table = await cluster.open(names[0]);
  await table.addIndex('__proto__', { keys: ['city'] });
  assert.is((await table.scan({ index: '__proto__' })).numRows, 1);
});

test('drop erases every object, and an old handle cannot reach a new table of the same name', async () => {
  const table = await cluster.create('dropped', TRIPS);
  await table.insert(trips(0, 100));
  const objects = [...(await cluster.objects('dropped')), 'table "dropped"'];
  await table.drop();
  await rejectsCode(table.insert(trips(0, 100)), 'SOURCE_CHANGED', /"dropped" has been dropped/);
  for (const name of objects) assert.ok(await cluster.isErased(name), name);
  await rejectsCode(cluster.open('dropped'), 'INVALID_ARGUMENT', /no table "dropped"/);
  const next = await cluster.create('dropped', TRIPS);
  for (const call of [table.scan, table.drop, table.tablets]) await rejectsCode(call, 'SOURCE_CHANGED');
  assert.equal(await counts(next), [0, 0, 0, 0]);
});

test('bad arguments are refused, and change nothing', async () => {
  const table = await cluster.create('strict', TRIPS);
  await rejectsCode(cluster.create('strict', TRIPS), 'INVALID_ARGUMENT', /exists already/);
  await rejectsCode(cluster.create('', TRIPS), 'INVALID_ARGUMENT', /name of a table/);
  await rejectsCode(cluster.create('x', { ...TRIPS, keys: ['nope'] }), 'UNKNOWN_COLUMN', /"nope"/);
  await rejectsCode(cluster.create('x', { ...TRIPS, keys: ['note'] }), 'TYPE_MISMATCH', /"note"/);
  await rejectsCode(cluster.create('x', { ...TRIPS, keys: ['id', 'note'] }), 'INVALID_ARGUMENT', /2 keys/);
  await rejectsCode(cluster.create('x', { ...TRIPS, ranges: cutAt(int32, ...Array(1024).keys()) }), 'LIMIT_EXCEEDED');
  await rejectsCode(table.insert([{ id: 1 }, { id: 0.5 }]), 'TYPE_MISMATCH', /"id"/);
  await rejectsCode(table.insert([{ id: 1, extra: 2 }]), 'SCHEMA_MISMATCH', /"extra"/);
  await rejectsCode(table.insert(trips(0, 5).select(['id'])), 'SCHEMA_MISMATCH');
  await rejectsCode(table.insert(trips(0, 5), { maxRows: 4 }), 'LIMIT_EXCEEDED');
  await rejectsCode(table.insert(trips(0, 5), { timeout: 0 }), 'TIMEOUT_EXCEEDED');
  await rejectsCode(table.scan({ index: 'nope' }), 'INVALID_ARGUMENT', /no index "nope".*"base"/);
  await rejectsCode(table.scan({ columns: ['nope'] }), 'UNKNOWN_COLUMN');
  await rejectsCode(table.scan({ where: 1 }), 'INVALID_ARGUMENT', /"where"/);
  await rejectsCode(table.addIndex('base', BY_CITY), 'INVALID_ARGUMENT', /already/);
  await rejectsCode(table.splitTablet(-1), 'INVALID_ARGUMENT');
  assert.equal(await counts(table), [0, 0, 0, 0]);
});

test('the stored copy of format 1 still reads, and a later format is refused', async () => {
  const objects = JSON.parse(readFileSync(new URL('format-1.json', import.meta.url), 'utf8'));
  for (const [name, statements] of Object.entries(objects)) await cluster.sql(name, statements.join(';'));
  const table = await cluster.open('format 1');
  await assertHolds(table, trips(0, 12));
  await table.insert(trips(0, 12), { id: 'first' });
  await table.insert(trips(12, 20));
  await table.splitTablet(0);
  await assertHolds(table, trips(0, 20));

  const [name] = await cluster.objects('format 1');
  await cluster.sql(name, 'UPDATE arrow_join SET format = 3');
  await cluster.call('restart', [name]).catch(() => {});
  await rejectsCode(table.scan(), 'BAD_DATA', /format 3.*reads 1 and 2/);
});

test.run();
