import { createRequire } from 'node:module';
import { toolPath } from './tools.js';

export const DUCKDB = '@duckdb/duckdb-wasm';

/** A connection to a new DuckDB-Wasm database. */
export async function connect() {
  const duckdb = createRequire(import.meta.url)(toolPath(`${DUCKDB}/dist/duckdb-node-blocking.cjs`));
  const bundle = (name) => ({ mainModule: toolPath(`${DUCKDB}/dist/duckdb-${name}.wasm`) });
  const bundles = { mvp: bundle('mvp'), eh: bundle('eh') };
  const database = await duckdb.createDuckDB(bundles, new duckdb.VoidLogger(), duckdb.NODE_RUNTIME);
  await database.instantiate();
  const connection = database.connect();
  connection.query('SET autoinstall_known_extensions = false; SET autoload_known_extensions = false');
  return connection;
}
