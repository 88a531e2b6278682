// The stored form of a RangeRouter, with members changed, moved or dropped.
import { deepStrictEqual, ok } from 'node:assert';
import { RangeRouter } from 'arrow-join';
import { everyType } from '../../memory-table/every-type.js';
import { seeded } from '../../support/tables.js';
import { EXTREMES, pick } from './outcome.js';

const whole = everyType(30, seeded(4));
const NAMES = ['flag', 'tiny', 'big', 'real', 'money', 'when', 'three', 'text', 'large', 'view'];
const stored = NAMES.flatMap((name, i) => [[name], [name, NAMES.at(i - 3)]]).map((names) => {
  const columns = names.map((name) => whole.getChild(name));
  return { label: names.join(' and '), columns, text: JSON.stringify(RangeRouter.balanced(columns, 4)) };
});
const VALUES = [
  ...EXTREMES,
  ...[8, 16, 32, 64, 128, 256, 1000, -1000, 0.5, 1e308, null, true, [], {}, [[]]],
  ...['', '-0', '1e9', 'NaN', '9'.repeat(77), '\ud800', '__proto__', { base64: '*' }, { base64: '/w==' }],
  ...['Null', 'Bool', 'Int', 'Float', 'Decimal', 'Date', 'Time', 'Duration', 'Binary', 'List', 'Dictionary'],
];

function placesIn(node) {
  if (typeof node !== 'object' || node === null) return [];
  return Object.keys(node).flatMap((key) => [[node, key], ...placesIn(node[key])]);
}

export function jsonCase(next) {
  const { label, columns, text } = pick(next, stored);
  const json = JSON.parse(text);
  for (let changes = 1 + next(2); changes > 0; changes--) {
    const places = placesIn(json);
    const [[node, key], [other, otherKey]] = [pick(next, places), pick(next, places)];
    if (next(8)) node[key] = structuredClone(next(4) ? pick(next, VALUES) : other[otherKey]);
    else if (Array.isArray(node)) node.splice(key, 1);
    else delete node[key];
  }
  function run() {
    const router = RangeRouter.fromJSON(json);
    deepStrictEqual(RangeRouter.fromJSON(JSON.parse(JSON.stringify(router))).boundaries, router.boundaries);
    ok(router.route(columns).every((range) => range < router.size));
  }
  return { label, run };
}
