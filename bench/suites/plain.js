// toRows and toTable. With BASELINE_BUILD set to the folder of another build of this package, they run beside its.
import { createHash } from 'node:crypto';
import { pathToFileURL } from 'node:url';
import * as arrow from 'apache-arrow';
import * as ours from 'arrow-join';
import { scaler } from '../support/isolate.js';
import { figure, geometricMean, measure, ratio } from '../support/measure.js';
import { seeded } from '../support/random.js';

const SIZES = [100, 10_000, 500_000];
const ROUNDS = 3;

/** How to make a row, and any types that the columns are given. */
const SHAPES = {
  numbers: { row: (id, next) => ({ id, user: next(1e6), amount: next(1e4) / 100, active: id % 2 === 0 }) },
  text: {
    row: (id, next) => ({
      id,
      user: `user-${next(1e6)}`,
      city: ['Oslo', 'Zürich', 'Lima', null][next(4)],
      status: ['open', 'paid', 'sent'][next(3)],
    }),
  },
  'typed columns': {
    row: (id, next) => ({
      id,
      count: next(100),
      price: `${next(1000)}.${10 + next(90)}`,
      at: new Date(1.7e12 + id * 1001),
    }),
    types: { id: new arrow.Int64(), count: new arrow.Int32(), price: new arrow.Decimal(2, 10) },
  },
};

const digest = (rows) => createHash('sha256').update(JSON.stringify(rows)).digest('hex');

async function timeCase(builds, { row, types }, size) {
  const next = seeded(size);
  const rows = structuredClone(Array.from({ length: size }, (_, id) => row(id, next)));
  const table = ours.toTable(rows, { types });
  const each = (run) => Object.fromEntries(Object.entries(builds).map(([name, build]) => [name, () => run(build)]));
  return [
    await measure(
      each(({ toRows }) => toRows(table)),
      { digest, rounds: ROUNDS },
    ),
    await measure(
      each(({ toTable }) => toTable(rows, { types })),
      { digest: (result) => digest(ours.toRows(result)), rounds: ROUNDS },
    ),
  ];
}

export default async function plain({ scale, only }) {
  const folder = process.env.BASELINE_BUILD;
  const baseline = folder && (await import(pathToFileURL(`${folder}/dist/index.js`)));
  const results = [];
  for (const [kind, shape] of Object.entries(SHAPES)) {
    for (const size of SIZES.map(scaler(scale))) {
      const name = `${kind}, ${figure(size)} rows`;
      if (!only || name.includes(only)) {
        results.push([name, await timeCase({ ours, ...(baseline && { baseline }) }, shape, size)]);
      }
    }
  }
  const gain = (times) => times.baseline / times.ours;
  const cells = (times) => [figure(times.ours), ...(baseline ? [ratio(gain(times))] : [])];
  const mean = (i) => ['', ratio(geometricMean(results.map(([, both]) => gain(both[i]))))];
  return [
    {
      title: 'To and from plain rows',
      note: `Rows of four properties.${baseline ? ' Above 1x, this build is quicker than the baseline build.' : ''}`,
      columns: [
        'Case',
        ...['toRows', 'toTable'].flatMap((call) => [`${call}, ms`, ...(baseline ? ['vs baseline'] : [])]),
      ],
      rows: [
        ...results.map(([name, both]) => [name, ...both.flatMap(cells)]),
        ...(baseline ? [['Geometric mean', ...mean(0), ...mean(1)]] : []),
      ],
    },
  ];
}
