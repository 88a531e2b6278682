// Joins past `maxMemory`: beside native DuckDB, beside the same join in memory, and in a Worker with R2.

import { deepStrictEqual } from 'node:assert';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeParquet } from 'arrow-join/parquet';
import { count, from, sum } from 'arrow-join/query';
import { startWorker } from '../../test/support/workerd.js';
import { openDuckDb } from '../peers/duckdb.js';
import { HAVE_PEERS, isolated, scaler } from '../support/isolate.js';
import { figure, measure, ratio } from '../support/measure.js';
import { keyedRows, keyedRowsSql } from '../workloads/generated.js';

const MIB = 2 ** 20;
const LIMIT = 256 * MIB;

const totals = (left, right) =>
  from(left)
    .join(right, { on: 'k' })
    .groupBy([], { n: count(), l: sum('lv'), r: sum('rv') });
const streamed = (rows) => totals(keyedRows(rows, 'lv'), keyedRows(rows, 'rv', true));

async function withDuckDb(rows) {
  const folder = mkdtempSync(join(tmpdir(), 'arrow-join-'));
  const connection = await openDuckDb();
  await connection.run(`SET memory_limit = '256MiB'; SET temp_directory = '${folder}'`);
  const sides = `${keyedRowsSql(rows, 'lv')} JOIN ${keyedRowsSql(rows, 'rv', true)} USING (k)`;
  try {
    return (await connection.runAndReadAll(`SELECT count(*), sum(lv), sum(rv) FROM ${sides}`)).getRows()[0];
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** One run, in a process that does nothing else, so that its peak is the job's. */
export async function runOnce(engine, rows) {
  const start = performance.now();
  const answer =
    engine === 'DuckDB'
      ? await withDuckDb(rows)
      : Object.values((await streamed(rows).rows({ spill: true, maxMemory: LIMIT }))[0]);
  return { answer: answer.map(Number), ms: performance.now() - start, peak: process.resourceUsage().maxRSS * 1024 };
}

function largest(rows) {
  const [ours, theirs] = ['arrow-join', ...(HAVE_PEERS ? ['DuckDB'] : [])].map((name) =>
    isolated(import.meta.url, 'runOnce', name, rows),
  );
  const name = `${figure(rows)} rows a side, under 256 MiB`;
  const measured = `${figure(ours.ms)} ms; the process peaks at ${figure(ours.peak / MIB)} MiB`;
  if (theirs) deepStrictEqual(ours.answer, theirs.answer);
  return [[name, measured, theirs ? `${ratio(theirs.ms / ours.ms)} as quick as native DuckDB` : '']];
}

async function besideMemory(rows) {
  const [left, right] = [[...keyedRows(rows, 'lv')], [...keyedRows(rows, 'rv', true)]];
  const run = (options) => () => totals(left.values(), right.values()).rows(options);
  let needed;
  await run({ onStats: ({ peakMemory }) => (needed = peakMemory) })();
  const { plain, unneeded, eighth } = await measure(
    { plain: run(), unneeded: run({ spill: true }), eighth: run({ spill: true, maxMemory: Math.ceil(needed / 8) }) },
    { digest: (answer) => answer },
  );
  const name = `${figure(rows)} rows a side, which need ${figure(needed / MIB)} MiB`;
  return [
    [
      `${name}, under an eighth of that`,
      `${figure(eighth)} and ${figure(plain)} ms`,
      `${ratio(eighth / plain)} the time in memory`,
    ],
    ['The same, with `spill` set and not needed', `${figure(unneeded)} ms`, `${ratio(unneeded / plain)} the time`],
  ];
}

const WORKER = `
  import { listR2, openDataset } from 'arrow-join/parquet';
  import { count, from, r2Spill, sum } from 'arrow-join/query';
  export default {
    async fetch(request, { BUCKET }) {
      if (request.method === 'PUT') {
        await BUCKET.put(new URL(request.url).pathname.slice(1), await request.arrayBuffer());
        return new Response();
      }
      let [requests, stats] = [0];
      const counted = (method) => [method, (...args) => (requests++, BUCKET[method](...args))];
      const spill = r2Spill(Object.fromEntries(['put', 'get', 'delete'].map(counted)), { prefix: 'spill/' });
      const [left, right] = await Promise.all(['lv/', 'rv/'].map((prefix) => listR2(BUCKET, { prefix }).then(openDataset)));
      const [answer] = await from(left)
        .join(right, { on: 'k' })
        .groupBy([], { n: count(), l: sum('lv'), r: sum('rv') })
        .rows({ spill, onStats: (given) => (stats = given) });
      return Response.json({ answer, requests, ...stats });
    },
  };`;

async function inWorker(rows) {
  const worker = await startWorker(WORKER, { r2Buckets: ['BUCKET'] });
  try {
    for (const side of ['lv', 'rv']) {
      const file = writeParquet(keyedRows(rows, side, side === 'rv'));
      const body = await new Response(file).arrayBuffer();
      await worker.dispatchFetch(`http://localhost/${side}/0.parquet`, { method: 'PUT', body });
    }
    const start = performance.now();
    const response = await worker.dispatchFetch('http://localhost/');
    const ms = performance.now() - start;
    if (!response.ok) throw new Error(await response.text());
    const { answer, requests, peakMemory, spilledBytes } = await response.json();
    deepStrictEqual([answer], await streamed(rows).rows());
    return [
      [
        `Two Parquet datasets of ${figure(rows)} rows in a local R2, from workerd, under 64 MiB`,
        `${figure(ms)} ms, holding ${figure(peakMemory / MIB)} MiB at most`,
        `${figure(spilledBytes / MIB)} MiB spilled in ${requests} subrequests`,
      ],
    ];
  } finally {
    await worker.dispose();
  }
}

export default async function spill({ scale, only = '' }) {
  const n = scaler(scale);
  const rows = [];
  const cases = { largest: () => largest(n(1e8)), memory: () => besideMemory(n(1e7)), worker: () => inWorker(n(1e7)) };
  for (const [name, run] of Object.entries(cases)) if (name.includes(only)) rows.push(...(await run()));
  const note =
    'Two streams with unique Int64 keys are joined, and their payloads summed. The first and last rows are timed once.';
  return [{ title: 'Spilling', note, columns: ['Work', 'Measured', 'Result'], rows }];
}
