// Every workload, beside the JavaScript baselines and, where they are installed, the peers.
import { tableToIPC } from 'apache-arrow';
import { join } from 'arrow-join';
import { mapJoin } from '../baseline/map-join.js';
import { typedJoin } from '../baseline/typed-join.js';
import { barChart } from '../support/chart.js';
import { HAVE_PEERS, isolated, scaler } from '../support/isolate.js';
import { figure, geometricMean, measure, ratio } from '../support/measure.js';
import { BASIC } from '../workloads/basic.js';
import { H2O } from '../workloads/h2o.js';
import { STRESS } from '../workloads/stress.js';
import { digestTable } from '../workloads/tables.js';

const OURS = 'arrow-join';
const ANY_ORDER = "order: 'any'";
const GROUPS = {
  'The nine basic workloads': BASIC,
  'The db-benchmark (H2O) joins, 10M rows': H2O,
  'Other shapes and sizes': STRESS,
};
/** A form that takes this long is tried once, and not again warm. */
const SLOW_MS = 500;

/** The quickest of a peer's ways to make the result. One that runs out of memory is passed over. */
async function quickest(forms) {
  let best;
  for (const form of forms) {
    let ms = 0;
    try {
      for (let tries = 0; forms.length > 1 && tries < 3 && ms < SLOW_MS; tries++) {
        const start = performance.now();
        await form.run();
        ms = performance.now() - start;
      }
    } catch (error) {
      console.error(`  passed over: ${error.message.slice(0, 100)}`);
      continue;
    }
    if (!best || ms < best.ms) best = { ...form, ms };
  }
  return best;
}

/** Times one workload. It runs in a process of its own. */
export async function timeWorkload(name, scale) {
  const { left, right, options } = { ...BASIC, ...H2O, ...STRESS }[name](scaler(scale));
  const contenders = {
    [OURS]: () => join(left, right, options),
    [ANY_ORDER]: () => join(left, right, { ...options, order: 'any' }),
  };
  if (name in BASIC) {
    contenders['Map join'] = () => mapJoin(left, right, options);
    contenders['typed arrays'] = () => typedJoin(left, right, options);
  }
  const { PEERS } = HAVE_PEERS ? await import('../peers/index.js') : { PEERS: {} };
  const streams = [left, right].map((table) => HAVE_PEERS && tableToIPC(table));
  const workload = { options, columns: [left.schema.names, right.schema.names], ipc: (side) => streams[side] };
  for (const [peer, load] of Object.entries(PEERS)) {
    const form = await quickest(await load(workload));
    if (form) contenders[peer] = form;
  }
  return measure(contenders, { digest: digestTable, rounds: 5 });
}

function section(title, results) {
  const rivals = [...new Set(results.flatMap(({ times }) => Object.keys(times)))].filter(
    (name) => name !== OURS && name !== ANY_ORDER,
  );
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
    const results = Object.keys(workloads)
      .filter((name) => title.includes(only) || name.includes(only))
      .map((name) => {
        const times = isolated(import.meta.url, 'timeWorkload', name, scale);
        console.error(
          name,
          Object.entries(times)
            .map(([who, ms]) => `${who} ${figure(ms)}`)
            .join(', '),
        );
        return { name, times };
      });
    if (results.length === 0) continue;
    const { bars, ...table } = section(title, results);
    const chart = barChart(
      'Time to join, relative to arrow-join',
      'Geometric mean of nine workloads, one thread. Shorter is quicker.',
      bars,
    );
    sections.push(workloads === BASIC ? { ...table, files: { 'performance.svg': chart } } : table);
  }
  return sections;
}
