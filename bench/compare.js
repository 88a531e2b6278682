// node bench/compare.js FOLDER [--only text] [--seconds 12] [--scale 0.01]
//
// Times every join workload in this build and in the one in FOLDER, to find regressions of a few percent. That is less
// than two processes differ by, so both builds run in one, and the figure is the median of the ratios of paired turns.
import { deepStrictEqual } from 'node:assert';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { join } from 'arrow-join';
import { isolated, scaler } from './support/isolate.js';
import { Contender, figure, median, ratio } from './support/measure.js';
import { seeded } from './support/random.js';
import { BASIC } from './workloads/basic.js';
import { H2O } from './workloads/h2o.js';
import { SMALL, STRESS } from './workloads/stress.js';
import { digestTable } from './workloads/tables.js';

const WORKLOADS = { ...BASIC, ...STRESS, ...SMALL, ...H2O };
const LEAST_PAIRS = 5;

export async function compare(name, folder, scale, seconds) {
  const { left, right, options } = WORKLOADS[name](scaler(scale));
  const other = await import(pathToFileURL(resolve(folder, 'dist/index.js')));
  const builds = [join, other.join].map(
    (call) => new Contender({ run: () => call(left, right, options), digest: digestTable }),
  );
  deepStrictEqual((await builds[0].first()).digest, (await builds[1].first()).digest);
  const next = seeded(1);
  const pairs = [];
  for (const end = performance.now() + seconds * 1000; performance.now() < end || pairs.length < LEAST_PAIRS; ) {
    // In a fixed order, the garbage collector's rhythm could favour one of them.
    const [first, times] = [next(2), []];
    for (const build of [first, 1 - first]) times[build] = await builds[build].turn();
    pairs.push(times);
  }
  const [ms, share] = [median(pairs.map(([ours]) => ours)), median(pairs.map(([ours, theirs]) => ours / theirs))];
  return `${name}: ${ratio(share)} the other build's time (${figure(ms)} ms, ${pairs.length} pairs)`;
}

if (process.argv[1] && pathToFileURL(process.argv[1]).href === import.meta.url) {
  const text = (fallback) => ({ type: 'string', default: fallback });
  const options = { only: text(''), seconds: text('12'), scale: text('1') };
  const { values, positionals } = parseArgs({ allowPositionals: true, options });
  if (positionals.length !== 1) throw new Error('Name the folder of another build: node bench/compare.js FOLDER');
  for (const name of Object.keys(WORKLOADS).filter((each) => each.includes(values.only))) {
    console.log(
      isolated(import.meta.url, 'compare', name, positionals[0], Number(values.scale), Number(values.seconds)),
    );
  }
}
