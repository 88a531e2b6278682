// joinRows and join must agree on every kind and option: on the rows, on their names, and on what they refuse.
import { join, joinRows, RowIndex, toRows } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { seeded } from '../../support/tables.js';

const KINDS = ['inner', 'left', 'right', 'full', 'semi', 'anti'];
const SPECIAL = [0, -0, NaN, Infinity, -Infinity, 0.5, 2 ** 31, -(2 ** 31), 2 ** 53, 2 ** 60];
const WORDS = ['', 'a', 'A', 'é', 'e\u0301', '😀', '1', 'a\0', '__proto__', '\uffff'];

/** Each makes key number `n`, for the left and then for the right. Between them they reach every lookup. */
const DOMAINS = [
  [(n) => n - 3],
  [(n) => n * 1_000_003],
  [(n) => SPECIAL[n] ?? n / 4],
  [(n) => n, (n) => BigInt(n)],
  [(n) => 2n ** 53n + BigInt(n), (n) => 2 ** 53 + n],
  [(n) => 2 ** 60 + 128 * n, (n) => 2n ** 60n + 128n * BigInt(n)],
  [(n) => 2n ** 62n + BigInt(n)],
  [(n) => WORDS[n] ?? `w${n}`],
  [(n) => 'x'.repeat(n), (n) => 'x'.repeat(n % 9)],
  [(n) => `a key that is too long to hash ${n}`],
  [(n) => n % 2 === 0],
  [(n) => new Date(n * 86_400_001)],
  [(n) => new Uint8Array(n % 20).fill(n * 40)],
];

function randomCase(next) {
  const pick = (values) => values[next(values.length)];
  const maybe = (...values) => (next(3) === 0 ? pick(values) : undefined);
  const domains = Array.from({ length: pick([1, 1, 2, 3]) }, () => pick(DOMAINS));
  const leftOn = domains.map((_, i) => `k${i}`);
  const rightOn = next(2) ? leftOn : domains.map((_, i) => `j${i}`);
  const distinct = pick([2, 5, 14, 200]);
  const [ragged, nulls] = [next(3) === 0, next(2) === 0];
  const side = (keys, which, others) =>
    Array.from({ length: pick([0, 1, 3, 12, 40]) }, (_, at) => {
      const entries = keys.map((name, i) => {
        const make = domains[i][which] ?? domains[i][0];
        return [name, nulls && next(6) === 0 ? null : make(next(distinct))];
      });
      entries.push(...others.map((name) => [name, `${name} ${which} ${at}`]));
      return Object.fromEntries(ragged && at > 0 ? entries.filter(() => next(5) > 0) : entries);
    });
  const options = {
    ...(leftOn === rightOn ? { on: leftOn } : { leftOn, rightOn }),
    how: pick(KINDS),
    suffix: maybe('_r', ''),
    prefix: maybe('r.', 'k'),
    clash: maybe('suffix', 'right', 'error'),
    indicator: maybe('from', 'from', 'a'),
    coalesce: maybe(true, false),
    nullsEqual: maybe(true, true, false),
    validate: maybe('1:1', '1:m', 'm:1', 'm:m'),
  };
  const left = side(leftOn, 0, pick([['a'], ['a', 'both'], ['a', 'both', 'both_right']]));
  const right = side(rightOn, 1, pick([['b'], ['both', 'b'], ['b', '0']]));
  // A coalesced key of two types gets a third in Arrow, where plain rows keep each value as it is.
  if (domains.some((domain) => domain.length > 1) && ['right', 'full'].includes(options.how)) options.coalesce = false;
  return { left, right, rightOn, options };
}

function outcome(action) {
  try {
    return action();
  } catch (error) {
    if (!error.code) throw error;
    return error.code;
  }
}

/** Rows without their nulls, since a plain row may lack a property where a table has a null. */
const withoutNulls = (rows) =>
  rows.map((row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)));

test('joinRows gives the rows and the errors that join gives, from an array or a RowIndex', () => {
  let withRows = 0;
  for (let seed = 0; seed < 2500; seed++) {
    const { left, right, rightOn, options } = randomCase(seeded(seed));
    const expected = outcome(() => toRows(join(left, right, options)));
    // With two faults, either may be the one reported.
    if (expected === 'INVALID_ARGUMENT') options.validate = undefined;
    for (const side of [right, new RowIndex(right, { on: rightOn })]) {
      const found = outcome(() => joinRows(left, side, options));
      const message = `seed ${seed}: ${JSON.stringify(options)}`;
      if (typeof expected === 'string' || typeof found === 'string') assert.equal(found, expected, message);
      else assert.equal(withoutNulls(toRows(found)), withoutNulls(expected), message);
    }
    if (Array.isArray(expected) && expected.length > 0) withRows++;
  }
  assert.ok(withRows > 1000, `Only ${withRows} cases had rows.`);
});

test('select and as see the pairs that join makes', () => {
  for (let seed = 0; seed < 600; seed++) {
    const sides = randomCase(seeded(seed));
    const { on, leftOn, rightOn, how, nullsEqual } = sides.options;
    const keys = { on, leftOn, rightOn, nullsEqual };
    const left = sides.left.map((row, l) => ({ ...row, l }));
    const right = sides.right.map((row, r) => ({ ...row, r }));
    const pairsOf = (kind) =>
      toRows(join(left, right, { ...keys, how: kind, coalesce: false, prefix: '.' })).map((row) => [
        row.l ?? null,
        row['.r'] ?? null,
      ]);
    const selected = joinRows(left, right, {
      ...keys,
      how,
      select: (a, b) => [a === null ? null : a.l, b === null ? null : b.r],
    });
    assert.equal(selected, pairsOf(how), `seed ${seed}`);

    const pairs = pairsOf('inner');
    const nested = left.map((row) => ({ ...row, all: pairs.filter(([l]) => l === row.l).map(([, r]) => right[r]) }));
    assert.equal(joinRows(left, right, { ...keys, as: 'all' }), nested, `seed ${seed}`);
  }
});

test('sides of many steps join as a Map joins them', () => {
  const next = seeded(1);
  for (const key of [(n) => n, (n) => n * 1e9 + 0.5, (n) => WORDS[n] ?? `k${n}`, (n) => `a long key, number ${n}`]) {
    const [left, right] = [0, 1].map(() => Array.from({ length: 5000 }, (_, at) => ({ k: key(next(4000)), at })));
    const groups = new Map();
    for (const row of right) groups.set(row.k, [...(groups.get(row.k) ?? []), row]);
    const expected = left.flatMap((row) => (groups.get(row.k) ?? []).map(({ at }) => ({ ...row, at_right: at })));
    assert.equal(joinRows(left, right, { on: 'k' }), expected);
  }
});

test.run();
