// format-1.json and format-2.json are the SQL of small tables, as each format stored them. They are never regenerated.
import { readFileSync } from 'node:fs';
import { filter, toRows } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../support/errors.js';
import { assertHolds, assertSameRows, trips, tripsOf, useCluster } from './cluster.js';

const cluster = useCluster(test);

/** Stores a table's objects, leaving out the statements that `keeps` refuses. Returns their names. */
async function restore(format, keeps = () => true) {
  const objects = JSON.parse(readFileSync(new URL(`format-${format}.json`, import.meta.url), 'utf8'));
  for (const [name, statements] of Object.entries(objects)) {
    await cluster.sql(name, statements.filter((statement) => keeps(name, statement)).join(';'));
    await cluster.call('restart', [name]).catch(() => {});
  }
  return Object.keys(objects);
}

const formatOf = async (name) => (await cluster.sql(name, 'SELECT format FROM arrow_join'))[0].format;

test('a table of format 1 is filtered and corrected, its ids still count, and it does not split itself', async () => {
  const [, tablet] = await restore(1);
  const table = await cluster.open('format 1');
  // The first filter to read an old block gives it bounds.
  for (const blocksRead of [2, 0]) {
    assertSameRows(await table.scan({ where: { note: { gt: 'a' } } }), trips(0, 0));
    assert.is(cluster.stats.blocksRead, blocksRead);
  }
  assert.is(await table.delete({ id: { lt: 100 } }), 3);
  await table.splitTablet(0);
  await table.insert(trips(0, 12), { id: 'first' });
  await rejectsCode(table.upsert(trips(0, 12), { id: 'first' }), 'INVALID_ARGUMENT', /has been used/);
  await assertHolds(table, filter(trips(0, 12), { id: { gte: 100 } }));
  assert.ok(await cluster.isErased(tablet));
  assert.is((await cluster.ownerState('format 1')).layout.tabletBytes, undefined);
  await table.drop();
});

test('an insert that format 1 left half done is completed, without the rows that were deleted since', async () => {
  // The second tablet of the base never had the insert, and so the index that was filled from the base lacks its share.
  const lost = (name, statement) =>
    name.endsWith('1.1')
      ? /^INSERT INTO (blocks|parts|inserts)/.test(statement)
      : /^INSERT INTO (blocks|parts) VALUES \(2|first"', 1\)/.test(statement);
  await restore(1, (name, statement) => !lost(name, statement));
  const table = await cluster.open('format 1');
  await assertHolds(table, trips(0, 7));
  await table.delete({ city: 'Kyiv' });
  await table.insert(trips(0, 12), { id: 'first' });
  await assertHolds(table, tripsOf(toRows(trips(0, 12)).filter(({ city }) => city !== 'Kyiv')));
  await table.drop();
});

test('a crash during the migration leaves format 1, and the next call migrates it', async () => {
  for (const [ownerSql, tabletSql] of [
    ['CREATE TABLE blocks', 'ALTER TABLE'],
    ['UPDATE arrow_join', 'UPDATE arrow_join'],
  ]) {
    const [owner, tablet] = await restore(1);
    await cluster.faults({ sql: ownerSql });
    await rejectsCode(cluster.open('format 1'), 'FETCH_FAILED');
    assert.is(await formatOf(owner), 1);
    const table = await cluster.open('format 1');
    await cluster.faults({ sql: tabletSql });
    await rejectsCode(table.scan({ where: { id: 0 } }), 'FETCH_FAILED');
    assert.is(await formatOf(tablet), 1);
    await table.insert(trips(0, 12), { id: 'first' });
    await assertHolds(table, trips(0, 12));
    assert.equal([await formatOf(owner), await formatOf(tablet)], [2, 2]);
    await table.drop();
  }
});

test('the stored copy of format 2 reads, and knows its ids', async () => {
  const [owner] = await restore(2);
  // However old the copy is, its log has not expired.
  await cluster.sql(owner, 'UPDATE mutations SET expires = 4e12');
  const table = await cluster.open('format 2');
  const row = { id: 37, city: 'Bern', note: 'moved' };
  const rows = tripsOf([...toRows(trips(0, 12)).filter(({ id, city }) => id !== 37 && city !== 'Oslo'), row]);
  await assertHolds(table, rows);
  await table.insert(trips(0, 12), { id: 'first' });
  assert.is(await table.delete({ city: 'Oslo' }, { id: 'second' }), 2);
  await table.upsert([row], { id: 'third' });
  // This one had been given its place before the delete, and had reached no tablet.
  await table.insert([{ id: 1, city: 'Oslo' }], { id: 'lost' });
  await assertHolds(table, rows);
  assertSameRows(await table.scan({ where: { note: 'moved' } }), tripsOf([row]));
});

test.run();
