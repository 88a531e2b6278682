import { collect, filter, join, toRows, toTable } from 'arrow-join';
import { openDataset } from 'arrow-join/parquet';
import { from } from 'arrow-join/query';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { seeded } from '../../support/tables.js';
import { DOMAINS } from './support/domains.js';
import { column, editFooter, fromArrow, parquet, range, readWithStats } from './support/files.js';

const next = seeded(17);
/** Bytes that don't compress, so that a row group is large enough for its indexes to be worth a request. */
const padding = (rows, width = 400) => range(rows).map(() => Uint8Array.from({ length: width }, () => next(256)));
const PADDING = padding(600);

async function joinWithStats(dataset, right, options) {
  let stats;
  const table = await collect(dataset.join(right, { ...options, onScanStats: (value) => (stats = value) }));
  return { table, ...stats };
}

/** Keys in runs, some of them null, on pages that break at other rows in each column. */
function pagedFile({ type, values }, dictionary) {
  const key = [];
  while (key.length < PADDING.length) {
    const value = next(6) === 0 ? null : values[next(values.length)];
    for (let run = next(3) ? 1 + next(70) : 1; run > 0 && key.length < PADDING.length; run--) key.push(value);
  }
  const id = range(key.length);
  const word = id.map((i) => (i % 7 ? `w${i % 11}` : null));
  const list = id.map((i) => range(i % 3));
  const table = toTable({ id, key, word, list, padding: PADDING }, { types: { key: type, id: 'int32' } });
  return fromArrow(table, (builder) =>
    builder
      .setDictionaryEnabled(dictionary)
      .setColumnDictionaryEnabled('padding', false)
      .setWriteBatchSize(7 + next(9))
      .setDataPageSizeLimit(1 + next(60))
      .setMaxRowGroupSize(300),
  );
}

/** The rows, with the padding cut to a few bytes. */
const rowsOf = (table) => toRows(table).map((row) => ({ ...row, padding: row.padding?.slice(0, 8) }));

for (const domain of DOMAINS) {
  test(`on ${domain.type}, skipping pages changes neither a filter nor a join`, async () => {
    const any = () => domain.values[next(domain.values.length)];
    let saved = 0;
    for (const dictionary of [false, true]) {
      const file = pagedFile(domain, dictionary);
      const [on, off] = await Promise.all([true, false].map((statistics) => openDataset(file, { statistics })));
      const whole = await off.read();
      for (const key of [
        { eq: any() },
        { in: [any(), any()] },
        { gt: any() },
        { lte: any() },
        { ne: any() },
        { isNull: true },
      ]) {
        const where = next(2) ? { key } : { id: { gte: next(300), lt: 300 + next(300) }, key, word: { ne: 'w3' } };
        const [skipping, plain] = [await readWithStats(on, { where }), await readWithStats(off, { where })];
        assert.equal(rowsOf(skipping.table), rowsOf(filter(whole, where)));
        assert.equal(rowsOf(plain.table), rowsOf(skipping.table));
        saved += plain.bytes - skipping.bytes;
      }
      // Many keys take another way than few.
      for (const [how, copies] of [
        ['inner', 1],
        ['right', 1],
        ['semi', 600],
      ]) {
        const key = [any(), next(2) ? null : any()].flatMap((value) => Array(copies).fill(value));
        const right = toTable({ key }, { types: { key: domain.type } });
        const options = { on: 'key', how, nullsEqual: next(2) === 0 };
        assert.equal(rowsOf(await collect(on.join(right, options))), rowsOf(join(whole, right, options)));
      }
    }
    assert.ok(saved > 0);
  });
}

const ROWS = 40_000;
const shuffled = (i) => (i * 7919) % ROWS;
const COLUMNS = {
  id: ['INT32', range(ROWS), { columnIndex: true }],
  code: ['INT32', range(ROWS).map(shuffled)],
  padding: ['BYTE_ARRAY', padding(ROWS, 40)],
};
const INDEXED = parquet(COLUMNS, { rowGroupSize: ROWS, pageSize: 8192 });

test('a point lookup in a sorted, indexed file reads a small part of its row group', async () => {
  const dataset = await openDataset(INDEXED);
  for (const { table, bytes } of [
    await readWithStats(dataset, { where: { id: 31_234 } }),
    await joinWithStats(dataset, { id: [31_234] }, { on: 'id' }),
    await joinWithStats(dataset, { id: Array(2000).fill(31_234) }, { on: 'id', how: 'semi' }),
  ]) {
    assert.equal([column(table), column(table, 'code')], [[31_234], [shuffled(31_234)]]);
    assert.ok(bytes < INDEXED.length / 15, `${bytes} of ${INDEXED.length}`);
  }
});

test('the other columns are fetched only for the pages in which a row survives', async () => {
  const dataset = await openDataset(INDEXED);
  for (const { table, bytes } of [
    await readWithStats(dataset, { where: { code: shuffled(777) } }),
    await joinWithStats(dataset, { code: [shuffled(777)] }, { on: 'code' }),
  ]) {
    assert.equal(column(table), [777]);
    assert.ok(bytes < INDEXED.length / 6, `${bytes} of ${INDEXED.length}`);
  }
});

test("a query skips pages by a join's keys", async () => {
  let bytes = 0;
  const read = async (start, end) => {
    bytes += end - start;
    return INDEXED.subarray(start, end);
  };
  const dataset = await openDataset({ name: 'indexed', byteLength: INDEXED.length, read });
  bytes = 0;
  const table = await from(dataset)
    .join({ id: [5, 39_000] }, { on: 'id' })
    .orderBy('id')
    .collect();
  assert.equal(column(table), [5, 39_000]);
  assert.ok(bytes < INDEXED.length / 10, `${bytes} of ${INDEXED.length}`);
});

test('a filter that every row passes fetches no index', async () => {
  const dataset = await openDataset(INDEXED);
  const [all, filtered] = [await readWithStats(dataset), await readWithStats(dataset, { where: { id: { gte: 0 } } })];
  assert.equal([filtered.requests, filtered.bytes], [all.requests, all.bytes]);
});

test('an index that makes no sense is done without', async () => {
  const moved = (field) =>
    editFooter(INDEXED, (footer) => {
      for (const chunk of footer.field_4[0].field_1) chunk[field] &&= chunk[field] + 3n;
    });
  for (const file of [moved('field_4'), moved('field_6')]) {
    assert.equal(column(await (await openDataset(file)).read({ where: { id: 31_234 } })), [31_234]);
  }
});

for (const [type, make] of [
  ['INT32', (i) => 2 * shuffled(i) - ROWS],
  ['INT64', (i) => BigInt(2 * shuffled(i) - ROWS) << 20n],
  ['STRING', (i) => `key ${2 * shuffled(i)}`],
]) {
  test(`a Bloom filter of ${type} rules out the row groups that bounds cannot, and loses no row`, async () => {
    const id = [type, range(8000).map(make), { bloomFilter: true }];
    const sized = parquet({ id, padding: ['BYTE_ARRAY', padding(8000, 80)] }, { rowGroupSize: 1000 });
    // Older writers don't give a filter's length.
    const unsized = editFooter(sized, (footer) => {
      for (const group of footer.field_4) delete group.field_1[0].field_3.field_15;
    });
    for (const file of [sized, unsized]) {
      const dataset = await openDataset(file);
      for (const row of range(20).map(() => next(8000))) {
        const found = await readWithStats(dataset, { where: { id: make(row) } });
        const joined = await joinWithStats(dataset, { id: [make(row)] }, { on: 'id' });
        assert.equal([found.table.numRows, joined.table.numRows], [1, 1]);
        assert.ok(Math.min(found.rowGroupsSkipped, joined.rowGroupsSkipped) >= 6);
      }
    }
    const off = await openDataset(sized, { statistics: false });
    assert.is((await readWithStats(off, { where: { id: make(4000) }, columns: ['id'] })).rowGroupsSkipped, 0);
  });
}

test('isNull skips by the counts of nulls, and finds the rows of a file that lacks the column', async () => {
  const dataset = await openDataset([
    parquet({ id: ['INT32', range(6)], v: ['INT32', [1, 2, null, 4, 5, 6]] }, { rowGroupSize: 2 }),
    parquet({ id: ['INT32', [6]] }),
  ]);
  const { table, rowGroupsSkipped } = await readWithStats(dataset, { where: { v: { isNull: true } } });
  assert.equal([column(table), rowGroupsSkipped], [[2, 6], 2]);
});

test.run();
