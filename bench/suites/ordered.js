// As-of, range and cross joins beside the peers, and how their time grows with their input.
import { OURS } from '../support/engines.js';
import { HAVE_PEERS, scaler } from '../support/isolate.js';
import { figure, geometricMean, ratio } from '../support/measure.js';
import { timeWorkload } from '../support/time-workload.js';
import { CROSS, ORDERED } from '../workloads/ordered.js';

const PEERS = HAVE_PEERS ? ['DuckDB-Wasm', 'DuckDB', 'Polars'] : [];

const cell = (value) => (Number.isNaN(value) ? '' : value < 1 ? `**${ratio(value)}, a loss**` : ratio(value));

export default async function ordered({ scale, only = '' }) {
  const rows = [];
  const againstWasm = [];
  for (const [name, make] of Object.entries({ ...ORDERED, ...CROSS })) {
    if (!name.includes(only)) continue;
    // Polars for Node has no range join.
    const peers = PEERS.filter((peer) => peer !== 'Polars' || name.startsWith('As-of'));
    const times = await timeWorkload(() => make(scaler(scale)), [OURS, ...peers]);
    const tenth = await timeWorkload(() => make(scaler(scale / 10)), [OURS]);
    const ours = times[OURS];
    if (name in ORDERED) againstWasm.push(times[PEERS[0]] / ours);
    rows.push([name, figure(ours), ratio(ours / tenth[OURS]), ...PEERS.map((peer) => cell(times[peer] / ours))]);
  }
  if (rows.length === 0) return [];
  const mean = HAVE_PEERS && againstWasm.length > 0 && `**${ratio(geometricMean(againstWasm))}**`;
  if (mean) rows.push(['**Geometric mean, as-of and range**', '', '', mean, '', '']);
  return [
    {
      title: 'As-of, range and cross joins',
      note: "One thread. Each peer's time is a multiple of ours. On shuffled input, Polars' time includes the sorts that it needs.",
      columns: ['Workload', 'arrow-join, ms', 'Against a tenth of the rows', ...PEERS],
      rows,
    },
  ];
}
