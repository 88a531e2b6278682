// Counts three million real flights by the state that they left from. The data is from the vega-datasets package:
// flights by the U.S. Bureau of Transportation Statistics, and airports by the Federal Aviation Administration.
import { readCsv } from 'arrow-join/csv';
import { openDataset } from 'arrow-join/parquet';
import { count, from, mean } from 'arrow-join/query';

const data = new URL('../node_modules/vega-datasets/data/', import.meta.url);
const grouped = (value) => value.toLocaleString('en-US');

const start = performance.now();
const flights = await openDataset(new URL('flights-3m.parquet', data));
const airports = await readCsv(new URL('airports.csv', data));
const query = from(flights)
  .join(airports, { leftOn: 'origin', rightOn: 'iata' })
  .groupBy('state', { flights: count(), delay: mean('delay') })
  .orderBy({ column: 'flights', descending: true });
const states = await query.rows();
const ms = performance.now() - start;

console.log(`${query.explain()}\n`);
for (const { state, flights, delay } of states.slice(0, 5)) {
  console.log(`${state}  ${grouped(flights)} flights, ${delay.toFixed(1)} minutes late on average`);
}
const joined = states.reduce((total, state) => total + Number(state.flights), 0);
console.log(`\nJoined ${grouped(joined)} rows in ${ms.toFixed(0)} ms, from the files to the answer.`);
