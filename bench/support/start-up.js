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
    const { openDuckDbWasm } = await import('../peers/duckdb-wasm.js');
    return (await openDuckDbWasm()).query('FROM (VALUES (1), (2)) l(k) JOIN (VALUES (2), (3)) r(k) USING (k)').numRows;
  });
