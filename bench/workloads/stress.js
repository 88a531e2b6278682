// Shapes of data that trouble one design or another, and a range of sizes.
import { Dictionary, Int32, makeData, Table, Utf8, Vector } from 'apache-arrow';
import { seeded } from '../support/random.js';
import { dense, sparseInts, sparseLongs, userNames } from './basic.js';
import { generate, lookup, lookups, payload, permutation, sides } from './tables.js';

/** Zipf's law with exponent 1: id i comes up in proportion to 1 / (i + 1). */
function skewed(rows, count) {
  const next = seeded(3);
  return generate(Int32Array, rows, () => Math.floor((count + 1) ** (next(2 ** 30) / 2 ** 30)) - 1);
}

function dictionaryKeys(ids) {
  const entries = ids.reduce((most, id) => Math.max(most, id + 1), 0);
  const dictionary = userNames(generate(Int32Array, entries, (id) => id)).k;
  return { k: new Vector([makeData({ type: new Dictionary(new Utf8(), new Int32()), data: ids, dictionary })]) };
}

function wide(ids, prefix) {
  const columns = Array.from({ length: 15 }, (_, i) => [`${prefix}${i}`, payload(ids.length, 30 + i)]);
  return { ...sparseInts(ids), ...Object.fromEntries(columns) };
}

function inBatches(table, rows) {
  const starts = Array.from({ length: Math.ceil(table.numRows / rows) }, (_, i) => i * rows);
  return new Table(starts.flatMap((start) => table.slice(start, Math.min(table.numRows, start + rows)).batches));
}

const ascending = (ids) => ({ k: BigInt64Array.from(ids.sort(), (id) => BigInt(id) * 1_000_003n) });

export const STRESS = {
  '4M x 1M skewed': (n) => sides(sparseLongs(skewed(n(4e6), n(1e6))), sparseLongs(permutation(n(1e6), 1))),
  '4M x 100k, 1% match': (n) => sides(sparseInts(lookups(n(4e6), n(1e5), 0.01)), sparseInts(permutation(n(1e5), 1))),
  '1M x 500k many-to-many': (n) =>
    sides(sparseInts(lookups(n(1e6), n(5e4))), sparseInts(lookups(n(5e5), n(5e4), 1, 3))),
  '4M x 1M sorted': (n) => lookup(n(4e6), n(1e6), ascending),
  '4M x 100k multiples of 2^32': (n) =>
    lookup(n(4e6), n(1e5), (ids) => ({ k: BigInt64Array.from(ids, (id) => BigInt(id) << 32n) })),
  '4M x 10k dictionary': (n) => lookup(n(4e6), n(1e4), dictionaryKeys),
  '1M x 100k, 16 payloads a side': (n) => sides(wide(lookups(n(1e6), n(1e5)), 'l'), wide(permutation(n(1e5), 1), 'r')),
  '4M x 100k in 1,000-row batches': (n) => {
    const { left, right, options } = lookup(n(4e6), n(1e5), sparseInts);
    return { left: inBatches(left, 1000), right: inBatches(right, 1000), options };
  },
  '10k x 4M, left join': (n) => lookup(n(1e4), n(4e6), sparseInts, { on: 'k', how: 'left' }),
  '1M x 100k': (n) => lookup(n(1e6), n(1e5), sparseInts),
  '40M x 4M': (n) => lookup(n(4e7), n(4e6), sparseInts),
};

export const SMALL = {
  '100 x 10': () => lookup(100, 10, sparseInts),
  '1k x 100': () => lookup(1000, 100, dense),
  '10k x 1k': () => lookup(1e4, 1e3, sparseInts),
};
