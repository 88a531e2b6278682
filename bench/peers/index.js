// Each peer takes a workload, loads it into its own format, and returns the ways in which it can make the whole result.
// The benchmark tries them all, and times the quickest.
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { digestOf, digestText, SAMPLED_LV } from '../workloads/tables.js';
import { openDuckDb, openDuckDbWasm } from './duckdb.js';

const require = createRequire(import.meta.url);

function joinSql({ columns, options: { on, how = 'inner' } }) {
  const keys = [on].flat();
  const [left, right] = columns;
  const renamed = right
    .filter((name) => !keys.includes(name))
    .map((name) => `r.${name} AS ${left.includes(name) ? `${name}_right` : name}`);
  const condition = keys.map((key) => `l.${key} = r.${key}`).join(' AND ');
  return `SELECT ${['l.*', ...(how === 'semi' ? [] : renamed)].join(', ')} FROM l ${how} JOIN r ON ${condition}`;
}

/** Both of DuckDB's ways to hold a result: as a query's, or as a table. `rowsOf` reads a result as arrays. */
function duckDbForms(workload, query, rowsOf) {
  const sql = workload.sql ?? joinSql(workload);
  const digestFrom = (from) => async () => {
    const rv = workload.options.how === 'semi' ? '0' : 'coalesce(rv, 0)';
    const columns = `(SELECT count(*) FROM (DESCRIBE SELECT * FROM ${from}))`;
    const [row] = await rowsOf(
      await query(`SELECT count(*), ${columns}, sum(lv), sum(${rv})::DOUBLE, sum(lv * ${rv}) FROM ${from}`),
    );
    const sample = await rowsOf(await query(`FROM ${from} WHERE lv = ${SAMPLED_LV}`));
    return [...row.map(Number), digestText(sample)];
  };
  return [
    { run: () => query(sql), digest: digestFrom(`(${sql})`) },
    { run: () => query(`CREATE OR REPLACE TEMP TABLE result AS ${sql}`), digest: digestFrom('result') },
  ];
}

async function duckDbWasm(workload) {
  const connection = await openDuckDbWasm();
  for (const [i, name] of ['l', 'r'].entries()) connection.insertArrowFromIPCStream(workload.ipc(i), { name });
  return duckDbForms(
    workload,
    (sql) => connection.query(sql),
    (table) => table.toArray().map((row) => row.toArray()),
  );
}

function polarsFrames(workload) {
  process.env.POLARS_MAX_THREADS = '1';
  const polars = require('nodejs-polars');
  return [0, 1].map((i) => polars.readIPCStream(Buffer.from(workload.ipc(i))).rechunk());
}

async function duckDbNative(workload) {
  const connection = await openDuckDb();
  const folder = mkdtempSync(join(tmpdir(), 'arrow-join-'));
  for (const [i, frame] of polarsFrames(workload).entries()) {
    const path = join(folder, `${i}.parquet`);
    frame.writeParquet(path, { compression: 'uncompressed' });
    await connection.run(`CREATE TABLE ${'lr'[i]} AS FROM read_parquet($1)`, [path]);
  }
  rmSync(folder, { recursive: true });
  return duckDbForms(
    workload,
    (sql) => connection.run(sql),
    (result) => result.getRows(),
  );
}

/** Polars needs both sides in order, so it sorts them unless they are known to be. */
function polarsAsOf(left, right, { sorted, options: { leftOn, rightOn, by } }) {
  const join = (l, r) =>
    (sorted ? l : l.sort(leftOn)).joinAsof(sorted ? r : r.sort(rightOn), {
      leftOn,
      rightOn,
      by,
      checkSortedness: false,
    });
  return [() => join(left, right), () => join(left.lazy(), right.lazy()).collectSync()];
}

function polarsNative(workload) {
  const [left, right] = polarsFrames(workload);
  const { on, how = 'inner' } = workload.options;
  const values = (frame, name) =>
    frame.columns.includes(name) ? frame.getColumn(name).fillNull('zero').toTypedArray() : undefined;
  const sampleOf = (frame) => {
    const texts = frame.columns.filter((_, i) => /String|Utf8|Categorical/.test(frame.dtypes[i].variant));
    const { col, Utf8 } = require('nodejs-polars');
    return texts.length > 0
      ? frame
          .filter(col('lv').eq(SAMPLED_LV))
          .select(...texts.map((name) => col(name).cast(Utf8)))
          .rows()
      : [];
  };
  const digest = (frame) => digestOf(frame.width, values(frame, 'lv'), values(frame, 'rv'), sampleOf(frame));
  if (workload.call === 'joinAsOf') return polarsAsOf(left, right, workload).map((run) => ({ run, digest }));
  return [
    { run: () => left.join(right, { on, how }), digest },
    { run: () => left.lazy().join(right.lazy(), { on, how }).collectSync({ engine: 'streaming' }), digest },
  ];
}

async function arquero(workload) {
  const aq = await import('arquero');
  const [left, right] = [0, 1].map((i) => {
    const table = aq.fromArrow(workload.ipc(i), { useBigInt: true });
    return aq.table(table.columnNames().map((name) => [name, table.column(name).toArray?.() ?? table.array(name)]));
  });
  const { on, how = 'inner' } = workload.options;
  const values = [aq.all(), aq.not(on)];
  const run = {
    inner: () => left.join(right, [on, on], values),
    left: () => left.join_left(right, [on, on], values),
    semi: () => left.semijoin(right, [on, on]).reify(),
  }[how];
  const sampleOf = (table) => table.filter(`d.lv === ${SAMPLED_LV}`).objects().map(Object.values);
  return [
    { run, digest: (table) => digestOf(table.numCols(), table.column('lv'), table.column('rv'), sampleOf(table)) },
  ];
}

export const LOADERS = { 'DuckDB-Wasm': duckDbWasm, Arquero: arquero, Polars: polarsNative, DuckDB: duckDbNative };
