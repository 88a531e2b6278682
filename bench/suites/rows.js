// joinRows beside the loops that it replaces, and beside Arquero: objects in, objects out.
import { createHash } from 'node:crypto';
import { createRequire } from 'node:module';
import { joinRows } from 'arrow-join';
import { HAVE_PEERS, isolated, scaler } from '../support/isolate.js';
import { figure, geometricMean, measure, ratio } from '../support/measure.js';
import { seeded, shuffle } from '../support/random.js';

const SIZES = [100, 10_000, 500_000];
const ROUNDS = 3;
const KEYS = { number: (id) => id + 1000, text: (id) => `user-${id}` };
const OTHER_KEYS = {
  'sparse number': (id) => id * 1_000_003,
  UUID: (id) => `6ba7b810-9dad-11d1-80b4-${String(id).padStart(12, '0')}`,
};

/** Two sides of `rows` each, parsed from JSON as a Worker's are. The right's keys are unique, and 9 in 10 orders match. */
function sidesOf(rows, keyOf) {
  const next = seeded(rows);
  const ids = Array.from({ length: rows }, (_, id) => id);
  const orders = ids.map((order) => ({
    order,
    user: keyOf(next(Math.ceil(rows / 0.9))),
    amount: next(10_000) / 100,
    status: ['open', 'paid', 'sent'][next(3)],
  }));
  const users = shuffle(ids, next).map((id) => ({
    user: keyOf(id),
    name: `Name ${id}`,
    age: next(90),
    active: id % 2 === 0,
  }));
  return JSON.parse(JSON.stringify([orders, users]));
}

// The loops know that the right's keys are unique, which joinRows has to find out.
function mapOf(users) {
  const map = new Map();
  for (const user of users) map.set(user.user, user);
  return map;
}

function mapAndAssign(orders, users) {
  const map = mapOf(users);
  const rows = [];
  for (const order of orders) {
    const user = map.get(order.user);
    if (user !== undefined) rows.push(Object.assign({}, order, user));
  }
  return rows;
}

function mapAndLiteral(orders, users) {
  const map = mapOf(users);
  const rows = [];
  for (const order of orders) {
    const user = map.get(order.user);
    if (user !== undefined) rows.push({ order: order.order, amount: order.amount, name: user.name, age: user.age });
  }
  return rows;
}

const select = (order, user) => ({ order: order.order, amount: order.amount, name: user.name, age: user.age });

/** Every name and value, in the left's order, which Arquero does not promise. */
function digest(rows) {
  const ordered = rows.toSorted((a, b) => a.order - b.order);
  return createHash('sha256').update(JSON.stringify(ordered)).digest('hex');
}

/** Joins rows of many other shapes, as a large program has, so that the engine's caches in joinRows are full. */
function joinOtherShapes() {
  for (let shape = 0; shape < 20; shape++) {
    const key = `key${shape}`;
    const side = (name) =>
      Array.from({ length: 500 }, (_, id) => ({ [key]: shape % 2 ? id : `k${id}`, [name + shape]: id }));
    const [left, right] = [side('left'), side('right')];
    for (let run = 0; run < 10; run++) {
      joinRows(left, right, { on: key });
      joinRows(left, right, { on: key, select: (a, b) => [a, b] });
    }
  }
}

async function timeCase({ name, rows, keyOf }, arquero) {
  const [orders, users] = sidesOf(rows, keyOf);
  const options = { digest, rounds: ROUNDS };
  const merged = await measure(
    {
      ours: () => joinRows(orders, users, { on: 'user' }),
      loop: () => mapAndAssign(orders, users),
      ...(arquero && { arquero: () => arquero.from(orders).join(arquero.from(users), 'user').objects() }),
    },
    options,
  );
  const selected = await measure(
    { ours: () => joinRows(orders, users, { on: 'user', select }), loop: () => mapAndLiteral(orders, users) },
    options,
  );
  return { name, merged, selected };
}

/** Times some cases. The suite calls this in a new process for each table. */
export async function timeCases({ scale, only, others }) {
  const peers = createRequire(new URL('../peers/', import.meta.url));
  const arquero = HAVE_PEERS && !others ? await import(peers.resolve('arquero')) : undefined;
  if (others) joinOtherShapes();
  const results = [];
  for (const [kind, keyOf] of Object.entries(others ? { ...KEYS, ...OTHER_KEYS } : KEYS)) {
    for (const size of others ? [10_000] : SIZES) {
      const rows = scaler(scale)(size);
      const name = `${kind} keys, ${figure(rows)} rows`;
      if (!only || name.includes(only)) results.push(await timeCase({ name, rows, keyOf }, arquero));
    }
  }
  return results;
}

function tableOf(title, note, results) {
  const gain = (times, peer = 'loop') => times[peer] / times.ours;
  const gains = results.map(({ merged, selected }) => [gain(merged), gain(merged, 'arquero'), gain(selected)]);
  const shown = (value) => (Number.isFinite(value) ? ratio(value) : '');
  const row = (name, [assign, arquero, literal], mergedMs = '', selectedMs = '') => [
    name,
    mergedMs,
    shown(assign),
    shown(arquero),
    selectedMs,
    shown(literal),
  ];
  const summary = (name, combine) =>
    row(
      name,
      [0, 1, 2].map((i) => combine(gains.map((each) => each[i]))),
    );
  return {
    title,
    note,
    columns: [
      'Case',
      'joinRows, ms',
      'vs Map and Object.assign',
      'vs Arquero',
      'With select, ms',
      'vs Map and a literal',
    ],
    rows: [
      ...results.map(({ name, merged, selected }, i) =>
        row(name, gains[i], figure(merged.ours), figure(selected.ours)),
      ),
      summary('Geometric mean', geometricMean),
      summary('Least', (values) => Math.min(...values)),
    ],
  };
}

export default async function rows({ scale, only }) {
  const run = (others) => isolated(import.meta.url, 'timeCases', { scale, only, others });
  return [
    tableOf(
      'Plain rows',
      'An inner join of two arrays of objects of four properties. Above 1x, joinRows is quicker.',
      run(false),
    ),
    tableOf(
      'Plain rows, in a larger program',
      'The same, after the process has joined rows of 20 other shapes.',
      run(true),
    ),
  ];
}
