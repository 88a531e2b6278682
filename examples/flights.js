// Joins three million real flights to their airports. The data is from the vega-datasets package: flights by the
// U.S. Bureau of Transportation Statistics, and airports by the Federal Aviation Administration.
import { readFileSync } from 'node:fs';
import { join, toTable } from 'arrow-join';
import { openDataset } from 'arrow-join/parquet';
import { csvParse } from 'd3-dsv';
import { mapJoin } from '../bench/baseline/map-join.js';

const data = new URL('../node_modules/vega-datasets/data/', import.meta.url);
const count = (value) => value.toLocaleString('en-US');

async function timed(action) {
  const start = performance.now();
  const result = await action();
  return [result, performance.now() - start];
}

function summarise(joined) {
  let delay = 0;
  for (const minutes of joined.getChild('delay')) delay += Number(minutes);
  let fromCalifornia = 0;
  for (const state of joined.getChild('state')) if (state === 'CA') fromCalifornia++;
  return `${count(joined.numRows)} rows, a delay sum of ${count(delay)}, ${count(fromCalifornia)} flights from CA`;
}

const [flights, readMs] = await timed(async () => (await openDataset(new URL('flights-3m.parquet', data))).read());
const airports = toTable(
  csvParse(readFileSync(new URL('airports.csv', data), 'utf8'), (row) => ({
    ...row,
    latitude: Number(row.latitude),
    longitude: Number(row.longitude),
  })),
);
console.log(
  `Read ${count(flights.numRows)} flights in ${readMs.toFixed(0)} ms, and ${count(airports.numRows)} airports.`,
);

const keys = { leftOn: 'origin', rightOn: 'iata' };
const onStats = ({ strategy, build, partitions, peakMemory }) =>
  console.log(
    `Plan: ${strategy}, built on the ${build}, ${partitions} partition, ${(peakMemory / 2 ** 20).toFixed(0)} MiB at most.`,
  );
const [joined, ms] = await timed(() => join(flights, airports, { ...keys, onStats }));
console.log(`arrow-join: ${ms.toFixed(0)} ms, on the first call. ${summarise(joined)}.`);

const unused = join(airports, flights, { leftOn: 'iata', rightOn: 'origin', how: 'anti' });
console.log(`${count(unused.numRows)} airports have no departure.`);

console.log("A Map join is next. It takes about half a minute, most of it in Arrow's builder for text.");
const [baseline, baselineMs] = await timed(() => mapJoin(flights, airports, keys));
console.log(
  `Map join: ${baselineMs.toFixed(0)} ms, ${(baselineMs / ms).toFixed(1)} times as long. ${summarise(baseline)}.`,
);
