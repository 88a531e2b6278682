// Every workload, beside the JavaScript baselines and, where they are installed, the peers.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tableToIPC } from 'apache-arrow';
import { barChart } from '../support/chart.js';
import { ANY_ORDER, BASELINES, OURS, PEERS } from '../support/engines.js';
import { HAVE_PEERS, scaler } from '../support/isolate.js';
import { figure, geometricMean, measure, ratio } from '../support/measure.js';
import { remote } from '../support/remote.js';
import { BASIC } from '../workloads/basic.js';
import { H2O } from '../workloads/h2o.js';
import { STRESS } from '../workloads/stress.js';

const GROUPS = {
  'The nine basic workloads': BASIC,
  'The db-benchmark (H2O) joins, 10M rows': H2O,
  'Other shapes and sizes': STRESS,
};

/** Writes a workload's tables into `folder`, and describes it. */
function save({ left, right, options }, folder) {
  const files = [left, right].map((table, side) => {
    const file = join(folder, `${side}.arrows`);
    writeFileSync(file, tableToIPC(table));
    return file;
  });
  return { files, options, columns: [left.schema.names, right.schema.names] };
}

/** Times one workload. Each engine has a process to itself, so that none collects another's garbage. */
async function timeWorkload(make, engines) {
  const folder = mkdtempSync(join(tmpdir(), 'arrow-join-'));
  const workload = save(make(), folder);
  const url = new URL('../support/engines.js', import.meta.url);
  const contenders = await Promise.all(engines.map((name) => remote(url, 'loadEngine', name, workload)));
  rmSync(folder, { recursive: true });
  gc();
  try {
    return await measure(Object.fromEntries(engines.map((name, i) => [name, contenders[i]])), { rounds: 7 });
  } finally {
    await Promise.all(contenders.map((contender) => contender.close()));
  }
}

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
