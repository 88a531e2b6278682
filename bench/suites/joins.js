// Every workload, beside the JavaScript baselines and, where they are installed, the peers.
import { barChart } from '../support/chart.js';
import { ANY_ORDER, BASELINES, OURS, PEERS } from '../support/engines.js';
import { HAVE_PEERS, scaler } from '../support/isolate.js';
import { figure, geometricMean, ratio } from '../support/measure.js';
import { timeWorkload } from '../support/time-workload.js';
import { BASIC } from '../workloads/basic.js';
import { H2O } from '../workloads/h2o.js';
import { STRESS } from '../workloads/stress.js';

const GROUPS = {
  'The nine basic workloads': BASIC,
  'The db-benchmark (H2O) joins, 10M rows': H2O,
  'Other shapes and sizes': STRESS,
};

function section(title, results, rivals) {
  const against = (times, rival) => times[rival] / times[OURS];
  const cell = (value) => (Number.isNaN(value) ? 'failed' : value < 1 ? `**${ratio(value)}, a loss**` : ratio(value));
  const means = rivals.map((rival) => geometricMean(results.map(({ times }) => against(times, rival)).filter(Boolean)));
  const rows = results.map(({ name, times }) => [
    name,
    figure(times[OURS]),
    figure(times[ANY_ORDER]),
    ...rivals.map((rival) => cell(against(times, rival))),
  ]);
  return {
    title,
    columns: ['Workload', 'arrow-join, ms', `${ANY_ORDER}, ms`, ...rivals],
    rows: [...rows, ['**Geometric mean**', '', '', ...means.map((mean) => `**${ratio(mean)}**`)]],
    bars: [[OURS, 1], ...rivals.map((rival, i) => [rival, means[i]])],
  };
}

export default async function joins({ scale, only = '' }) {
  const sections = [];
  for (const [title, workloads] of Object.entries(GROUPS)) {
    const engines = [OURS, ANY_ORDER, ...(workloads === BASIC ? BASELINES : []), ...(HAVE_PEERS ? PEERS : [])];
    const results = [];
    for (const [name, make] of Object.entries(workloads)) {
      if (!title.includes(only) && !name.includes(only)) continue;
      const times = await timeWorkload(() => make(scaler(scale)), engines);
      console.error(`${name}: ${engines.map((who) => `${who} ${figure(times[who] ?? NaN)}`).join(', ')}`);
      results.push({ name, times });
    }
    if (results.length === 0) continue;
    const { bars, ...table } = section(title, results, engines.slice(2));
    const chart = barChart(
      'Time to join, relative to arrow-join',
      'Geometric mean of nine workloads, one thread. Shorter is quicker.',
      bars,
    );
    sections.push(workloads === BASIC ? { ...table, files: { 'performance.svg': chart } } : table);
  }
  return sections;
}
