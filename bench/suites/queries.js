// Whole jobs: beside the peers, from Parquet files, at ten times the size, and in every spelling.
import { createWriteStream, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { tableFromIPC, tableToIPC } from 'apache-arrow';
import { readCsv } from 'arrow-join/csv';
import { openDataset, writeParquet } from 'arrow-join/parquet';
import { openDuckDb } from '../peers/duckdb.js';
import { QUERY_PEERS } from '../peers/queries.js';
import { HAVE_PEERS } from '../support/isolate.js';
import { acrossPasses, enginesOf, figure, geometricMean, measure, median, PASSES, ratio } from '../support/measure.js';
import { measureApart } from '../support/remote.js';
import { digestRows, JOBS, joinOrders, SPELT, spell } from '../workloads/queries.js';
import { tpchTables } from '../workloads/tpch.js';

const COPIES = 50;
const VEGA = new URL('../../node_modules/vega-datasets/data/', import.meta.url);
const OURS = 'arrow-join';
const TWO_THREADS = 'two threads';
const TENTH = 'a tenth';
/** The columns that compare arrow-join with itself, as its time over the other's. */
const OWN_COLUMNS = { [TWO_THREADS]: 'Gain from two threads', [TENTH]: 'Against a tenth of the rows' };

/** Saves each table as Arrow, and as the Parquet that DuckDB writes by default. */
async function save(tables, folder) {
  const duckdb = HAVE_PEERS && (await openDuckDb());
  await duckdb?.run?.('SET preserve_insertion_order = true');
  for (const [name, table] of Object.entries(tables)) {
    const path = join(folder, name);
    writeFileSync(`${path}.arrows`, tableToIPC(table));
    if (!duckdb) continue;
    await pipeline(writeParquet(table, { compression: 'none' }), createWriteStream(`${path}.plain`));
    await duckdb.run(`COPY (FROM read_parquet('${path}.plain')) TO '${path}.parquet'`);
  }
}

export async function loadEngine(engine, setting) {
  if (engine in QUERY_PEERS) return QUERY_PEERS[engine](setting);
  const { job, folder, parquet } = setting;
  const tables = {};
  for (const name of JOBS[job].tables) {
    const path = join(engine === TENTH ? setting.tenth : folder, name);
    tables[name] = parquet ? await openDataset(`${path}.parquet`) : tableFromIPC(readFileSync(`${path}.arrows`));
  }
  const threads = engine === TWO_THREADS ? 2 : 1;
  return [{ run: () => JOBS[job].query(tables).rows({ threads }), digest: engine === TENTH ? undefined : digestRows }];
}

async function besidePeers(title, jobs, rivals, setting) {
  const results = jobs.map((job) => ({ job, passes: [] }));
  for (let pass = 0; pass < (setting.scale === 1 ? PASSES : 1); pass++) {
    for (const { job, passes } of results) {
      passes.push(
        await measureApart(import.meta.url, 'loadEngine', enginesOf(pass, [OURS, ...rivals]), { job, ...setting }),
      );
      console.error(job, JSON.stringify(passes.at(-1)));
    }
  }
  const gainOver = (name) => (times) => (name in OWN_COLUMNS ? times[OURS] / times[name] : times[name] / times[OURS]);
  const rows = results.map(({ job, passes }) => [
    JOBS[job].title,
    acrossPasses(passes, (times) => times[OURS]),
    ...rivals.map((name) => acrossPasses(passes, gainOver(name))),
  ]);
  const means = rivals.map((_, i) => `**${ratio(geometricMean(rows.map((row) => row[i + 2])))}**`);
  return {
    title,
    columns: ['Job', 'arrow-join, ms', ...rivals.map((name) => OWN_COLUMNS[name] ?? name)],
    rows: [
      ...rows.map(([name, ms, ...gains]) => [name, figure(ms), ...gains.map(ratio)]),
      ['**Geometric mean**', '', ...means],
    ],
  };
}

/** Times every spelling a few times, and then the quickest and the slowest side by side. */
async function spellings(jobs, tables) {
  const rows = [];
  for (const [name, job] of Object.entries(SPELT).filter(([key]) => jobs.includes(key))) {
    const all = joinOrders(job).flatMap((order) => [true, false].map((last) => spell(job, tables, order, last)));
    const timed = all.map((query) => ({ query, samples: [] }));
    for (let round = 0; round < 3; round++) {
      for (const { query, samples } of timed) {
        const start = performance.now();
        await query.collect();
        samples.push(performance.now() - start);
      }
    }
    timed.sort((a, b) => median(a.samples) - median(b.samples));
    const ends = { best: () => timed[0].query.rows(), worst: () => timed.at(-1).query.rows() };
    const { best, worst } = await measure(ends, { digest: digestRows });
    rows.push([name, all.length, ratio(worst / best)]);
  }
  return {
    title: 'However it is written',
    note: 'Every order of the joins, with the filters on their tables and with all of them last.',
    columns: ['Job', 'Spellings', 'Slowest over quickest'],
    rows,
  };
}

export default async function queries({ scale, only = '' }) {
  const copies = Math.ceil(COPIES * scale);
  const tables = await tpchTables(copies, SPELT.Q5.tables);
  tables.flights = await (await openDataset(new URL('flights-3m.parquet', VEGA))).read();
  tables.airports = await readCsv(new URL('airports.csv', VEGA));
  const folder = mkdtempSync(join(tmpdir(), 'arrow-join-'));
  const tenth = join(folder, 'tenth');
  const jobs = only in JOBS ? [only] : Object.keys(JOBS);
  const sections = {
    memory: () =>
      besidePeers('From tables in memory', jobs, [...(HAVE_PEERS ? Object.keys(QUERY_PEERS) : []), TENTH], {
        folder,
        tenth,
        scale,
      }),
    parquet: () =>
      HAVE_PEERS && besidePeers('From Parquet files', jobs, ['DuckDB', TWO_THREADS], { folder, scale, parquet: true }),
    spellings: () => spellings(jobs, tables),
  };
  const made = [];
  try {
    await save(tables, folder);
    mkdirSync(tenth);
    const flights = tables.flights.slice(0, tables.flights.numRows / 10);
    await save({ ...tables, ...(await tpchTables(Math.ceil(copies / 10), SPELT.Q5.tables)), flights }, tenth);
    for (const [name, make] of Object.entries(sections)) {
      if (only in JOBS || name.includes(only)) made.push(await make());
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  return made.filter(Boolean);
}
