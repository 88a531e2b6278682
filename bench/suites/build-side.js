// What choosing the build side buys, and whether many rows of one key cost more than unique keys.
import { join } from 'arrow-join';
import { scaler } from '../support/isolate.js';
import { figure, measure, ratio } from '../support/measure.js';
import { sparseInts } from '../workloads/basic.js';
import { digestTable, lookup, permutation, sides } from '../workloads/tables.js';

/** Unique left keys, each of which has `each` right rows. */
function repeated(rows, each) {
  const keys = Math.max(1, Math.round(rows / each));
  return sides(sparseInts(permutation(keys, 1)), sparseInts(permutation(rows, 2).map((id) => id % keys)));
}

export default async function buildSide({ scale }) {
  const n = scaler(scale);
  const workloads = {
    'Small left: 10k x 4M unique': () => lookup(n(1e4), n(4e6), sparseInts),
    'Equal sides: 4M x 4M unique': () => lookup(n(4e6), n(4e6), sparseInts),
    '10 rows a key: 400k x 4M': () => repeated(n(4e6), 10),
    '10,000 rows a key: 400 x 4M': () => repeated(n(4e6), 10_000),
  };
  const rows = [];
  for (const [name, make] of Object.entries(workloads)) {
    const { left, right, options } = make();
    const on = (build) => () => join(left, right, { ...options, build });
    const times = await measure({ auto: on('auto'), right: on('right') }, { digest: digestTable });
    rows.push([name, figure(times.auto), figure(times.right), ratio(times.right / times.auto)]);
  }
  return [
    { title: 'The build side', columns: ['Workload', "`'auto'`, ms", "`'right'`, ms", "Gain from `'auto'`"], rows },
  ];
}
