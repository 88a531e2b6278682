// Milliseconds from the first import to a first joined row. Nothing is imported before the clock starts.

async function timed(firstRows) {
  const start = performance.now();
  if ((await firstRows()) !== 1) throw new Error('The join should give one row.');
  return performance.now() - start;
}

export const arrowJoin = () =>
  timed(async () => {
    const { join } = await import('arrow-join');
    return join({ k: Int32Array.of(1, 2) }, { k: Int32Array.of(2, 3) }, { on: 'k' }).numRows;
  });

export const duckDbWasm = () =>
  timed(async () => {
    const { openDuckDbWasm } = await import('../peers/duckdb.js');
    return (await openDuckDbWasm()).query('FROM (VALUES (1), (2)) l(k) JOIN (VALUES (2), (3)) r(k) USING (k)').numRows;
  });

/** The mean milliseconds of a small join: its first call, the next ten, and the first 500. */
export async function firstCalls(engine) {
  const { tableToIPC } = await import('apache-arrow');
  const { SMALL } = await import('../workloads/stress.js');
  const { left, right, options } = SMALL['1k x 100']();
  let run;
  if (engine === 'Polars') {
    const { LOADERS } = await import('../peers/index.js');
    [{ run }] = LOADERS.Polars({ options, ipc: (side) => tableToIPC([left, right][side]) });
  } else {
    const { join } = await import(engine === 'arrow-join' ? engine : `${process.env.BASELINE_BUILD}/dist/index.js`);
    run = () => join(left, right, options);
  }
  const times = [performance.now()];
  for (let call = 0; call < 500; call++) {
    run();
    times.push(performance.now());
  }
  return [times[1] - times[0], (times[11] - times[1]) / 10, (times[500] - times[0]) / 500];
}
