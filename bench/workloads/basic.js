// The eight workloads behind the headline. Each takes `n`, which scales a row count.
import { lookup, lookups, permutation, scramble, sides, sparse, sparse64, text } from './tables.js';

export const dense = (ids) => ({ k: ids });
export const sparseInts = (ids) => ({ k: sparse(ids) });
export const sparseLongs = (ids) => ({ k: sparse64(ids) });
export const userNames = (ids) => ({ k: text(ids, (id) => `user_${(scramble(id) >>> 0).toString(36)}`) });
const twoKeys = (ids) => ({ a: ids.map((id) => id % 1000), b: ids.map((id) => scramble(Math.floor(id / 1000))) });

export const BASIC = {
  '4M x 100k dense int32': (n) => lookup(n(4e6), n(1e5), dense),
  '4M x 100k sparse int32': (n) => lookup(n(4e6), n(1e5), sparseInts),
  '4M x 4M int64': (n) => lookup(n(4e6), n(4e6), sparseLongs),
  '2M x 100k text': (n) => lookup(n(2e6), n(1e5), userNames),
  '2M x 500k two keys': (n) => lookup(n(2e6), n(5e5), twoKeys, { on: ['a', 'b'] }),
  '4M x 100k left join': (n) => lookup(n(4e6), n(1e5), sparseInts, { on: 'k', how: 'left' }),
  '4M x 1M semi join': (n) => lookup(n(4e6), n(1e6), sparseInts, { on: 'k', how: 'semi' }),
  '1k unique x 4M': (n) => sides(sparseInts(permutation(1000, 1)), sparseInts(lookups(n(4e6), 1000, 1))),
};
