import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { openDataset } from 'arrow-join/parquet';
import { csvParse } from 'd3-dsv';
import { test } from 'uvu';
import * as assert from 'uvu/assert';

const root = new URL('../../', import.meta.url);
const data = new URL('node_modules/vega-datasets/data/', root);
const ROWS = 250_000;

test('the example Worker loads flights into tablets and joins them to the airports', async () => {
  const script = fileURLToPath(new URL('examples/worker/run.js', root));
  const output = execFileSync(process.execPath, [script, '--rows', String(ROWS), '--state', 'TX'], {
    encoding: 'utf8',
  });

  const airports = csvParse(readFileSync(new URL('airports.csv', data), 'utf8'));
  const inTexas = new Set(airports.filter(({ state }) => state === 'TX').map(({ iata }) => iata));
  const flights = await (await openDataset(new URL('flights-3m.parquet', data))).read({ columns: ['origin'] });
  const expected = [...flights.slice(0, ROWS).getChild('origin')].filter((origin) => inTexas.has(origin)).length;
  assert.match(output, `\n${expected.toLocaleString('en-US')} flights left TX.`);
});

test.run();
