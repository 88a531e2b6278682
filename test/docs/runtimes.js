// Points the recipes at the libraries in test/runtimes/tools, and opens DuckDB for the one that needs it.
import { connect, DUCKDB } from '../runtimes/duckdb.js';
import { hasTool, toolUrl } from '../runtimes/tools.js';

/** By the name that a recipe imports. */
const LIBRARIES = {
  '@uwdata/flechette': '@uwdata/flechette',
  arquero: 'arquero',
  'arrow-17': 'apache-arrow',
  'nodejs-polars': 'nodejs-polars',
};

const importedBy = (code) => Object.keys(LIBRARIES).filter((name) => code.includes(`from '${name}'`));
const usesDuckDb = (code) => code.includes('connection.');

export const canRun = (code) =>
  importedBy(code).every((name) => hasTool(LIBRARIES[name])) && (!usesDuckDb(code) || hasTool(DUCKDB));

export default async function setUp(code) {
  if (usesDuckDb(code)) globalThis.connection = await connect();
  return {
    code: importedBy(code).reduce((text, name) => text.replace(`'${name}'`, `'${toolUrl(LIBRARIES[name])}'`), code),
    close() {
      globalThis.connection?.close();
      delete globalThis.connection;
    },
  };
}
