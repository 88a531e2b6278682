// As-of, range and cross joins. Each names its call, and has the same join in SQL.
import { seeded, shuffle } from '../support/random.js';
import { generate, permutation, sides, text } from './tables.js';

const SYMBOLS = 500;
/** An instant in nanoseconds, which no double holds exactly. */
const OPENING = 1_700_000_000_000_000_000n;

/** Rows about a millisecond apart, each at a time of its own, so that no engine has a tie to break. */
function ticks(rows, timeName, sorted, seed) {
  const next = seeded(seed);
  const times = generate(BigInt64Array, rows, (row) => OPENING + BigInt(row * 1e6 + next(1e6)));
  const symbols = generate(Int32Array, rows, () => next(SYMBOLS));
  return { symbol: text(symbols, (id) => `S${id}`), [timeName]: sorted ? times : shuffle(times, next) };
}

function asOf(rows, sorted) {
  const options = { leftOn: 'traded', rightOn: 'quoted', by: 'symbol' };
  return {
    ...sides(ticks(rows, 'traded', sorted, 1), ticks(rows, 'quoted', sorted, 2), options),
    call: 'joinAsOf',
    sorted,
    sql: 'SELECT l.*, quoted, rv FROM l ASOF LEFT JOIN r ON l.symbol = r.symbol AND traded >= quoted',
  };
}

const BLOCK_SPACING = 10_000;

/** Random points, and blocks in no order. `boundsOf` gives a block's start and end from its number. */
function pointsInBlocks(points, blocks, boundsOf) {
  const next = seeded(3);
  const bounds = Array.from(permutation(blocks, 4), (block) => boundsOf(block, blocks));
  const left = { point: generate(BigInt64Array, points, () => BigInt(next(blocks * BLOCK_SPACING))) };
  const [low, high] = [0, 1].map((end) => BigInt64Array.from(bounds, (both) => BigInt(both[end])));
  return {
    ...sides(left, { low, high }, { left: 'point', right: ['low', 'high'] }),
    call: 'joinRange',
    sql: 'SELECT * FROM l JOIN r ON point >= low AND point < high',
  };
}

const disjoint = (block) => [block * BLOCK_SPACING, block * BLOCK_SPACING + BLOCK_SPACING * 0.9];

/** Block 0 covers everything, and every tenth covers the nine after it. */
function nested(block, blocks) {
  if (block % 10 !== 0) return disjoint(block);
  return [block * BLOCK_SPACING, (block === 0 ? blocks : block + 10) * BLOCK_SPACING];
}

/** Intervals in no order, of which each meets two of the other side's on average. */
function overlaps(rows) {
  const intervals = (seed, startName, endName) => {
    const next = seeded(seed);
    const starts = generate(BigInt64Array, rows, () => BigInt(next(rows * 100)));
    return { [startName]: starts, [endName]: starts.map((start) => start + BigInt(1 + next(200))) };
  };
  const options = { left: ['arrives', 'leaves'], right: ['opens', 'closes'] };
  return {
    ...sides(intervals(5, ...options.left), intervals(6, ...options.right), options),
    call: 'joinRange',
    sql: 'SELECT * FROM l JOIN r ON arrives < closes AND opens < leaves',
  };
}

/** Each takes the function that scales a row count. */
export const ORDERED = {
  'As-of, 2M x 2M by 500 symbols, sorted': (n) => asOf(n(2e6), true),
  'As-of, 2M x 2M by 500 symbols, shuffled': (n) => asOf(n(2e6), false),
  '1M points in 100k disjoint blocks': (n) => pointsInBlocks(n(1e6), n(1e5), disjoint),
  '1M points in 100k nested blocks, one over all': (n) => pointsInBlocks(n(1e6), n(1e5), nested),
  '1M x 1M overlapping intervals': (n) => overlaps(n(1e6)),
};

export const CROSS = {
  'Cross, 4k x 1k': (n) => ({
    ...sides({ a: permutation(n(4000), 1) }, { b: permutation(1000, 2) }, {}),
    call: 'crossJoin',
    sql: 'SELECT * FROM l CROSS JOIN r',
  }),
};
