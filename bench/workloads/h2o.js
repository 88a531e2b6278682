// The five joins of the db-benchmark (H2O) task, at N = 10M, and one more that is mostly text.
import { seeded, shuffle } from '../support/random.js';
import { generate, lookup, permutation, scramble, sides, text } from './tables.js';

/** `count` keys for each side, out of 1.1 times as many: nine tenths are on both. */
function domain(count, seed) {
  const own = Math.round(count / 10);
  const keys = permutation(count + own, seed).map((key) => key + 1);
  return { left: keys.subarray(0, count), right: keys.subarray(own) };
}

/** Every key at least once, and the rest at random. */
function sample(keys, rows, seed) {
  const next = seeded(seed);
  return shuffle(
    generate(Int32Array, rows, (row) => keys[row < keys.length ? row : next(keys.length)]),
    next,
  );
}

function columnsOf(domains, side, rows) {
  const ids = domains.map((each, i) => sample(each[side], rows, 20 + i + (side === 'left' ? 0 : 10)));
  const integers = ids.map((values, i) => [`id${i + 1}`, values]);
  const texts = ids.map((values, i) => [`id${i + 4}`, text(values, (id) => `id${id}`)]);
  return Object.fromEntries([...integers, ...texts]);
}

/** The five joins share their left table, which is slow to make. */
const leftByRows = new Map();

function task(size, options) {
  return (n) => {
    const counts = [10, Math.max(10, n(1e4)), n(1e7)];
    const domains = counts.map((count, i) => domain(count, i + 1));
    if (!leftByRows.has(counts[2])) leftByRows.set(counts[2], columnsOf(domains, 'left', counts[2]));
    return sides(leftByRows.get(counts[2]), columnsOf(domains.slice(0, size), 'right', counts[size - 1]), options);
  };
}

const urls = (ids) => ({
  k: text(ids, (id) => `https://example.com/catalogue/${'section/'.repeat(7)}item-${scramble(id) >>> 0}`),
});

export const H2O = {
  'H2O small on id1': task(1, { on: 'id1' }),
  'H2O medium on id2': task(2, { on: 'id2' }),
  'H2O medium on id2, left': task(2, { on: 'id2', how: 'left' }),
  'H2O medium on id5': task(2, { on: 'id5' }),
  'H2O big on id3': task(3, { on: 'id3' }),
  '1M x 100k long text keys': (n) => lookup(n(1e6), n(1e5), urls),
};
