import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

const SETTINGS = 'SET threads = 1; SET preserve_insertion_order = false';

/** A connection to native DuckDB, on one thread. */
export async function openDuckDb() {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const connection = await (await DuckDBInstance.create(':memory:')).connect();
  await connection.run(SETTINGS);
  return connection;
}

/**
 * A connection to DuckDB-Wasm's quickest form in Node: the blocking build, with WebAssembly exceptions.
 * It can read `files`, which are bytes by name.
 */
export async function openDuckDbWasm(files = {}) {
  const duckdb = require('@duckdb/duckdb-wasm/dist/duckdb-node-blocking.cjs');
  const bundle = (name) => ({ mainModule: require.resolve(`@duckdb/duckdb-wasm/dist/duckdb-${name}.wasm`) });
  const database = await duckdb.createDuckDB(
    { mvp: bundle('mvp'), eh: bundle('eh') },
    new duckdb.VoidLogger(),
    duckdb.NODE_RUNTIME,
  );
  await database.instantiate();
  for (const [name, bytes] of Object.entries(files)) database.registerFileBuffer(name, bytes);
  const connection = database.connect();
  connection.query('SET autoinstall_known_extensions = false; SET autoload_known_extensions = false');
  connection.query(SETTINGS);
  return connection;
}
