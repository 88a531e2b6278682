// Loads three million flights into the Worker beside this file, and joins them to the airports of a state.
//
//   npm run worker                                           in a local workerd, which ends with the run
//   TOKEN=... npm run worker -- --url https://...            in a deployed one
//
// The data is from the vega-datasets package: flights by the U.S. Bureau of Transportation Statistics, and airports by
// the Federal Aviation Administration.
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { sendTable } from 'arrow-join/ipc';
import { openDataset } from 'arrow-join/parquet';
import { csvParse } from 'd3-dsv';
import { startWorker } from '../../test/support/workerd.js';

/** The flights in one request: about 8 MB. */
const PART_ROWS = 200_000;

const text = { type: 'string' };
const { values } = parseArgs({ options: { url: text, state: { ...text, default: 'CA' }, rows: text } });
const data = new URL('../../node_modules/vega-datasets/data/', import.meta.url);
const token = values.url ? process.env.TOKEN : crypto.randomUUID();
const count = (value) => value.toLocaleString('en-US');

async function run(origin) {
  async function call(path, init) {
    const response = await fetch(new URL(path, origin), init);
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return response.json();
  }
  const post = async (path, rows) => {
    const body = await new Response(sendTable(rows)).arrayBuffer();
    return call(path, { method: 'POST', headers: { Authorization: `Bearer ${token}` }, body });
  };

  const airports = csvParse(readFileSync(new URL('airports.csv', data), 'utf8'), ({ iata, name, state }) => ({
    iata,
    name,
    state,
  }));
  await post('/airports?id=all', airports);
  const all = await (await openDataset(new URL('flights-3m.parquet', data))).read();
  const flights = all.slice(0, Number(values.rows ?? all.numRows));
  for (let start = 0; start < flights.numRows; start += PART_ROWS) {
    const part = flights.slice(start, start + PART_ROWS);
    await post(`/flights?id=${start}`, part);
  }

  const { airports: busiest, tablets, cost } = await call(`/?${new URLSearchParams({ state: values.state })}`);
  console.log(`Flights in each tablet: ${tablets.map(({ numRows }) => count(numRows)).join('; ')}.`);
  const total = busiest.reduce((sum, airport) => sum + airport.flights, 0);
  console.log(`${count(total)} flights left ${values.state}. The busiest airports:`);
  console.table(
    busiest.slice(0, 5).map((airport) => ({ ...airport, meanDelay: Number(airport.meanDelay.toFixed(1)) })),
  );
  console.log(
    `The query made ${cost.requests} requests, sent ${count(cost.bytesSent)} bytes and got ${count(cost.bytesReceived)}.`,
  );
}

if (values.url) await run(values.url);
else {
  const config = JSON.parse(readFileSync(new URL('wrangler.jsonc', import.meta.url), 'utf8'));
  const [{ name, class_name: className }] = config.durable_objects.bindings;
  const worker = await startWorker(`export { default, ${className} } from './examples/worker/${config.main}';`, {
    compatibilityDate: config.compatibility_date,
    durableObjects: { [name]: { className, useSQLite: true } },
    bindings: { TOKEN: token },
  });
  try {
    await run(await worker.ready);
  } finally {
    await worker.dispose();
  }
}
