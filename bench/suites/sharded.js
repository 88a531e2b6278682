// Sharded tables in a local workerd: the memory of each call on a large table, and the traffic of a join as tablets
// multiply. Every object shares one thread here and there is no network, so the times say little of a deployed table.
import { deepStrictEqual, ok } from 'node:assert';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join as joinPath } from 'node:path';
import { join } from 'arrow-join';
import { startWorker } from '../../test/support/workerd.js';
import { figure } from '../support/measure.js';
import { ordersOf, REGIONS, RIGHT_SIDES, regionsOf, wantedId } from '../support/sharded-rows.js';

const LARGE_ROWS = 20_000_000;
const LARGE_TABLETS = 16;
const SWEEP_ROWS = 2_000_000;
const SWEEP_TABLETS = [1, 4, 16, 64];
/** The default `maxMemory` in Workers, which every call here runs under. */
const MAX_MEMORY = 64 * 2 ** 20;

const STEPS = {
  insert: 'insert, as one stream',
  scan: 'scan',
  broadcast: 'GLOBAL JOIN, 10,000 rows to every tablet',
  in: 'GLOBAL IN, 10,000 rows with 1,000 keys',
  routed: 'join on the ranged key, 10,000 rows',
  point: 'join on the ranged key, 10 close rows',
  self: 'join of two sharded tables',
  grouped: `query: join to 10,000 rows, and group into ${REGIONS}`,
  lookup: 'lookup by key',
  delete: 'delete by key',
  upsert: 'upsert of one row',
  split: 'splitTablet',
  index: 'addIndex',
};
const JOINS = ['broadcast', 'in', 'routed', 'point', 'self', 'grouped'];

/** The rows and amount of each region that has any, by a plain loop. */
function totalsByRegion(orders) {
  const { customer, region } = regionsOf();
  const regionOf = new Map(Array.from(customer, (key, i) => [key, region[i]]));
  const totals = Array.from({ length: REGIONS }, (_, i) => ({ region: i, rows: 0, amount: 0 }));
  for (const [row, key] of orders.customer.entries()) {
    const total = totals[regionOf.get(key) ?? REGIONS];
    if (!total) continue;
    total.rows++;
    total.amount += orders.amount[row];
  }
  return totals.filter(({ rows }) => rows > 0);
}

/** What a step must return, by a join in this process. */
function expectedDigest(step, orders) {
  if (step === 'grouped') return totalsByRegion(orders);
  if (step === 'delete') return { rows: 1 };
  if (step === 'lookup') return { rows: 1, amount: orders.amount[orders.id.indexOf(wantedId(orders.id.length))] };
  const { right, options } = RIGHT_SIDES[step]?.(orders.id.length) ?? {};
  const amounts = right ? join(orders, right, options).getChild('amount').toArray() : orders.amount;
  return { rows: amounts.length, amount: amounts.reduce((sum, amount) => sum + amount, 0) };
}

async function runSteps(worker, rows, tablets, steps, stride) {
  const orders = ordersOf(rows, 0, rows, stride);
  const results = {};
  for (const step of [...steps, 'drop']) {
    const start = performance.now();
    const body = JSON.stringify({ step, rows, tablets, stride });
    const response = await worker.dispatchFetch('http://localhost/', { method: 'POST', body });
    const text = await response.text();
    ok(response.ok, text);
    const { digest, stats } = JSON.parse(text);
    results[step] = { ...stats, ms: performance.now() - start };
    if (digest) deepStrictEqual(digest, expectedDigest(step, orders), step);
    ok((stats?.peakMemory ?? 0) <= MAX_MEMORY, step);
  }
  return results;
}

const cell = (value, unit = 1) => (value === undefined ? '' : figure(value / unit));
const TRAFFIC = ['Requests', 'Round trips', 'Sent, kB', 'Returned, kB', 'Blocks read'];
const traffic = (stats) => [
  stats.requests ?? '',
  stats.calls ?? '',
  cell(stats.bytesSent, 1000),
  cell(stats.bytesReceived, 1000),
  stats.blocksRead || '',
];

async function large(worker, scale) {
  const rows = Math.ceil(LARGE_ROWS * scale);
  const results = await runSteps(worker, rows, LARGE_TABLETS, [...Object.keys(STEPS), 'check']);
  const inOrder = await runSteps(worker, rows, LARGE_TABLETS, ['insert', 'lookup'], 1);
  const lines = Object.entries(STEPS).flatMap(([step, name]) => [
    [name, results[step]],
    ...(step === 'lookup' ? [[`${name}, where keys arrived in order`, inOrder.lookup]] : []),
  ]);
  return {
    title: `${figure(rows)} rows over ${LARGE_TABLETS} tablets, in a local workerd`,
    note:
      'Peak is the most that the caller, or any one tablet, counted against maxMemory; it leaves out garbage and the ' +
      "runtime's copies of messages. A split and an index build run under the same 64 MiB and report no figures. A delete and an upsert count only the caller's request to the owner. Each call is timed once.",
    columns: ['Call', 'Peak, MiB', ...TRAFFIC, 'ms'],
    rows: lines.map(([name, stats]) => [name, cell(stats.peakMemory, 2 ** 20), ...traffic(stats), cell(stats.ms)]),
  };
}

async function sweep(worker, scale) {
  const rows = Math.ceil(SWEEP_ROWS * scale);
  const results = [];
  for (const tablets of SWEEP_TABLETS) results.push(await runSteps(worker, rows, tablets, ['insert', ...JOINS]));
  return {
    title: `The traffic of one join to ${figure(rows)} rows, by the number of tablets`,
    columns: ['Join', 'Tablets', ...TRAFFIC],
    rows: JOINS.flatMap((step) =>
      SWEEP_TABLETS.map((tablets, i) => [STEPS[step], tablets, ...traffic(results[i][step])]),
    ),
  };
}

export default async function suite({ scale, only }) {
  const folder = mkdtempSync(joinPath(tmpdir(), 'arrow-join-'));
  const worker = await startWorker(`export { default, Tablet } from './bench/support/sharded-worker.js';`, {
    durableObjects: { TABLETS: { className: 'Tablet', useSQLite: true } },
    durableObjectsPersist: folder,
  });
  try {
    const sections = [];
    for (const [name, section] of Object.entries({ large, sweep })) {
      if (name.includes(only ?? '')) sections.push(await section(worker, scale));
    }
    return sections;
  } finally {
    await worker.dispose();
    rmSync(folder, { recursive: true, force: true });
  }
}
