// Loads a job's tables into each peer, in its own format, and returns the ways in which it can run the job.
// `folder` has each table as NAME.arrows and NAME.parquet. With `parquet`, the job reads the files each time.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { digestIpc, digestRows, JOBS } from '../workloads/queries.js';
import { openDuckDb, openDuckDbWasm } from './duckdb.js';
import { arqueroJobs, polarsJobs } from './query-forms.js';

const tablesOf = (job, open) => Object.fromEntries(JOBS[job].tables.map((name) => [name, open(name)]));

async function duckDbNative({ job, folder, parquet }) {
  const connection = await openDuckDb();
  await connection.run('SET parquet_metadata_cache = true');
  for (const name of JOBS[job].tables) {
    await connection.run(`CREATE ${parquet ? 'VIEW' : 'TABLE'} ${name} AS FROM '${join(folder, name)}.parquet'`);
  }
  return [{ run: () => connection.runAndReadAll(JOBS[job].sql), digest: (result) => digestRows(result.getRows()) }];
}

async function duckDbWasm({ job, folder }) {
  const connection = await openDuckDbWasm();
  for (const name of JOBS[job].tables) {
    connection.insertArrowFromIPCStream(readFileSync(join(folder, `${name}.arrows`)), { name });
  }
  // It has an apache-arrow of its own, so its bytes are read again with ours.
  const bytes = () => connection.useUnsafe((database, handle) => database.runQuery(handle, JOBS[job].sql));
  return [{ run: () => connection.query(JOBS[job].sql), digest: () => digestIpc(bytes()) }];
}

function polars({ job, folder }) {
  process.env.POLARS_MAX_THREADS = '1';
  const pl = createRequire(import.meta.url)('nodejs-polars');
  const tables = tablesOf(job, (name) => {
    const frame = pl.readParquet(join(folder, `${name}.parquet`));
    const decimals = frame.columns.filter((_, i) => frame.dtypes[i].variant === 'Decimal');
    return frame.withColumns(...decimals.map((column) => pl.col(column).cast(pl.Float64))).rechunk();
  });
  const query = () => polarsJobs(pl)[job](tablesOf(job, (name) => tables[name].lazy()));
  return ['in-memory', 'streaming'].map((engine) => ({
    run: () => query().collectSync({ engine }),
    digest: (frame) => digestRows(frame.rows()),
  }));
}

async function arquero({ job, folder }) {
  const aq = await import('arquero');
  const tables = tablesOf(job, (name) => {
    const table = aq.fromArrow(readFileSync(join(folder, `${name}.arrows`)), { useDate: false });
    const used = table.columnNames().filter((column) => JOBS[job].sql.includes(column));
    return aq.table(used.map((column) => [column, table.column(column).toArray?.() ?? table.array(column)]));
  });
  return [{ run: () => arqueroJobs(aq)[job](tables).objects(), digest: digestRows }];
}

export const QUERY_PEERS = { 'DuckDB-Wasm': duckDbWasm, DuckDB: duckDbNative, Polars: polars, Arquero: arquero };
