// Queries over tables, Parquet files and a CSV stream, and one that does not fit in its memory.
import { toTable } from 'arrow-join';
import { scanCsv, writeCsv } from 'arrow-join/csv';
import { openDataset } from 'arrow-join/parquet';
import { col, count, from, r2Spill, sum } from 'arrow-join/query';
import { refuses, same } from './expect.js';

const STORES = ['Lima', 'Oslo', 'Zürich'].map((city, store) => ({ store, city }));
const sales = () => Array.from({ length: 50_000 }, (_, row) => ({ store: BigInt(row % 4), amount: BigInt(row % 101) }));

/** Checks the best two cities of a `source` that holds {@link sales}, against a plain loop. */
async function checkBestCities(source) {
  const totals = STORES.map(({ city }) => ({ city, sales: 0, doubled: 0 }));
  for (const { store, amount } of sales()) {
    if (amount < 10 || !totals[store]) continue;
    totals[store].sales++;
    totals[store].doubled += 2 * Number(amount);
  }
  const query = from(source)
    .where({ amount: { gte: 10 } })
    .join(STORES, { on: 'store' })
    .groupBy('city', { sales: count(), doubled: sum(col('amount').mul(2)) })
    .orderBy({ column: 'doubled', descending: true }, 'city')
    .limit(2);
  same(await query.rows(), totals.sort((a, b) => b.doubled - a.doubled).slice(0, 2));
}

const SPILL = { batches: 30, rows: 10_000, maxMemory: 2 ** 22 };

/** Every key below `batches * rows` once, with itself as the value. */
async function* keys(name) {
  for (let batch = 0; batch < SPILL.batches; batch++) {
    const k = Int32Array.from({ length: SPILL.rows }, (_, row) => row * SPILL.batches + batch);
    yield toTable({ k, [name]: Float64Array.from(k) });
  }
}

/** Where this runtime spills, and how to count what is left there. A folder is looked at by whoever made it. */
function spillPlace({ folder, bucket }) {
  if (folder) return { spill: { directory: 'spill' } };
  if (bucket) return { spill: r2Spill(bucket), leftOver: async () => (await bucket.list()).objects };
  return { spill: true, leftOver: async () => Array.fromAsync((await navigator.storage.getDirectory()).keys()) };
}

export const QUERY_CHECKS = {
  query: () => checkBestCities(toTable(sales())),

  queryOfCsv: () => checkBestCities(scanCsv(writeCsv(sales()))),

  async queryOfParquet({ urls, rows }) {
    const query = from(await openDataset(urls))
      .where({ id: { lt: 2 } })
      .groupBy('text', { files: count() })
      .orderBy('text');
    same(
      await query.rows(),
      rows.slice(0, 2).map(({ text }) => ({ text, files: urls.length })),
    );
  },

  async spilling(setting) {
    const { spill, leftOver } = spillPlace(setting);
    const { batches, rows, maxMemory } = SPILL;
    const query = () =>
      from(keys('a'))
        .join(from(keys('b')), { on: 'k' })
        .groupBy('k', { value: sum(col('a').sub(col('b')).add(col('k'))) })
        .groupBy([], { groups: count(), total: sum('value') });
    await refuses('LIMIT_EXCEEDED', () => query().rows({ maxMemory }));
    let stats;
    const groups = batches * rows;
    same(await query().rows({ maxMemory, spill, onStats: (found) => (stats = found) }), [
      { groups, total: (groups * (groups - 1)) / 2 },
    ]);
    same([stats.spilledBytes > 0, stats.peakMemory <= maxMemory], [true, true], 'spilling within the limit');
    if (leftOver) same(await leftOver(), [], 'what is left in the store');
  },
};
