import { crossJoin, joinAsOf, joinRange } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { compare } from '../../route/keys.js';
import { seeded } from '../../support/tables.js';
import { ALIKE, candidates, drawSides, isMissing, MEASURED, MIXED, pairsOf } from './support.js';

const pick = (next, ...values) => values[next(values.length)];
const keyOptions = (next) => pick(next, {}, { by: 'k' }, { by: 'k', nullsEqual: true });
const describe = (round, sides, options) =>
  `round ${round}: ${sides.map(({ table }) => table.schema)} ${Object.entries(options).join(' ')}`;

/** Exact between whole numbers, and otherwise as doubles subtract. */
function distance(a, b) {
  if (compare(a, b) === 0) return 0;
  const whole = (value) => typeof value === 'bigint' || Number.isInteger(value);
  const difference = whole(a) && whole(b) ? BigInt(a) - BigInt(b) : Number(a) - Number(b);
  return difference < 0 ? -difference : difference;
}

function asOfRow(row, right, options, within, measure) {
  const { direction, exact } = options;
  const [value] = row.values;
  const at = (r) => right[r].values[0];
  let [before, after] = [null, null];
  for (const r of isMissing(value) ? [] : candidates(row, right, options)) {
    const order = compare(at(r), value);
    if (isMissing(at(r)) || (order === 0 && !exact) || measure(at(r), value) > within) continue;
    if (order <= 0 && (before === null || compare(at(r), at(before)) >= 0)) before = r;
    if (order >= 0 && (after === null || compare(at(r), at(after)) < 0)) after = r;
  }
  if (direction !== 'nearest') return direction === 'backward' ? before : after;
  if (before === null || after === null) return before ?? after;
  return measure(at(after), value) < measure(at(before), value) ? after : before;
}

test('joinAsOf gives what a nested loop does', () => {
  const next = seeded(1);
  for (let round = 0; round < 700; round++) {
    const { kinds, perTolerance } = round % 2 ? pick(next, ...MIXED) : { kinds: pick(next, ...MEASURED) };
    const sides = drawSides(next, kinds, [['t'], ['t']]);
    const [left, right] = sides;
    const temporal = 'unit' in kinds[0].type && !perTolerance;
    const options = {
      on: 't',
      ...keyOptions(next),
      direction: pick(next, 'backward', 'forward', 'nearest'),
      exact: next(3) > 0,
      tolerance: temporal ? pick(next, undefined, 0) : pick(next, undefined, undefined, 0, 1, 2n, 1000, 86_400_000),
      how: pick(next, 'left', 'inner'),
    };
    const { tolerance } = options;
    const within = tolerance === undefined ? Infinity : BigInt(tolerance) * (perTolerance ?? 1n);
    const floats = sides.some(({ table }) => /Float/.test(table.getChild('t').type));
    const measure = floats ? (a, b) => Number(distance(a, b)) : distance;
    const expected = left.rows
      .map((row, l) => `${l} ${asOfRow(row, right.rows, options, within, measure)}`)
      .filter((pair) => options.how === 'left' || !pair.endsWith('null'));
    assert.equal(pairsOf(joinAsOf(left.table, right.table, options)), expected, describe(round, sides, options));
  }
});

/** Whether a point or an interval on each side have any value in common. */
function overlap(first, second, closed) {
  const holds = (values, end) => values.length === 1 || closed === 'both' || closed === end;
  const startsBeforeEnd = (a, b) => compare(a[0], b.at(-1)) < Number(holds(a, 'left') && holds(b, 'right'));
  const both = [first, second];
  return !both.flat().some(isMissing) && both.every((a) => both.every((b) => startsBeforeEnd(a, b)));
}

test('joinRange gives what a nested loop does', () => {
  const next = seeded(2);
  for (let round = 0; round < 600; round++) {
    const kinds = round % 3 ? pick(next, ...ALIKE) : pick(next, ...MIXED).kinds;
    const names = pick(
      next,
      [['p'], ['s', 'e']],
      [['s', 'e'], ['p']],
      [
        ['s', 'e'],
        ['s', 'e'],
      ],
    );
    const sides = drawSides(next, kinds, names);
    const [left, right] = sides;
    const [leftNames, rightNames] = names.map((each) => (each.length > 1 ? each : each[0]));
    const options = {
      left: leftNames,
      right: rightNames,
      ...keyOptions(next),
      closed: pick(next, 'left', 'right', 'both', 'none'),
      how: pick(next, 'inner', 'inner', 'left', 'left', 'semi', 'anti'),
    };
    const expected = left.rows.flatMap((row, l) => {
      const found = candidates(row, right.rows, options).filter((r) =>
        overlap(row.values, right.rows[r].values, options.closed),
      );
      const alone = found.length === 0 ? ['left', 'anti'].includes(options.how) : options.how === 'semi';
      return (alone ? [null] : options.how === 'anti' ? [] : found).map((r) => `${l} ${r}`);
    });
    assert.equal(pairsOf(joinRange(left.table, right.table, options)), expected, describe(round, sides, options));
  }
});

test('crossJoin gives what a nested loop does, across the ends of batches', () => {
  const numbers = (length) => Int32Array.from({ length }, (_, row) => row);
  for (const [lefts, rights] of [
    [0, 3],
    [3, 0],
    [5, 1],
    [1, 5],
    [3, 40_001],
    [10_001, 7],
  ]) {
    const table = crossJoin({ l: numbers(lefts) }, { r: numbers(rights) });
    const pairs = numbers(lefts * rights);
    assert.equal(
      table.getChild('l').toArray(),
      pairs.map((pair) => pair / rights),
    );
    assert.equal(
      table.getChild('r').toArray(),
      pairs.map((pair) => pair % rights),
    );
  }
});

test.run();
