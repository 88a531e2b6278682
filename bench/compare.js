// node bench/compare.js FOLDER [--only text] [--passes 7] [--seconds 4] [--scale 0.01]
//
// Times every join workload in this build and in the one in FOLDER, to find regressions of a few percent. That is less
// than two processes differ by, so both builds run in one, and a pass gives the median of the ratios of paired turns.
// Even there, where its memory happens to lie can favour one build throughout. So each pass is a new process, and the
// figure is the median of the passes.
import { deepStrictEqual } from 'node:assert';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { join } from 'arrow-join';
import { isolated, scaler } from './support/isolate.js';
import { Contender, geometricMean, median, ratio } from './support/measure.js';
import { seeded } from './support/random.js';
import { BASIC } from './workloads/basic.js';
import { H2O } from './workloads/h2o.js';
import { SMALL, STRESS } from './workloads/stress.js';
import { digestTable } from './workloads/tables.js';

const WORKLOADS = { ...BASIC, ...STRESS, ...SMALL, ...H2O };
const LEAST_PAIRS = 4;

/** One pass: this build's time over the other's. The builds take it in turns, by `pass`, to run first. */
export async function compare(name, folder, pass, { scale, seconds }) {
  const { left, right, options } = WORKLOADS[name](scaler(Number(scale)));
  const other = await import(pathToFileURL(resolve(folder, 'dist/node/index.js')));
  const builds = [join, other.join].map(
    (call) => new Contender({ run: () => call(left, right, options), digest: digestTable }),
  );
  deepStrictEqual((await builds[pass % 2].first()).digest, (await builds[1 - (pass % 2)].first()).digest);
  const next = seeded(pass + 1);
  const ratios = [];
  for (const end = performance.now() + seconds * 1000; performance.now() < end || ratios.length < LEAST_PAIRS; ) {
    // In a fixed order, the garbage collector's rhythm could favour one of them.
    const [first, times] = [next(2), []];
    for (const build of [first, 1 - first]) times[build] = await builds[build].turn();
    ratios.push(times[0] / times[1]);
  }
  return median(ratios);
}

if (process.argv[1] && pathToFileURL(process.argv[1]).href === import.meta.url) {
  const text = (fallback) => ({ type: 'string', default: fallback });
  const options = { only: text(''), passes: text('7'), seconds: text('4'), scale: text('1') };
  const { values, positionals } = parseArgs({ allowPositionals: true, options });
  if (positionals.length !== 1) throw new Error('Name the folder of another build: node bench/compare.js FOLDER');
  const figures = [];
  for (const name of Object.keys(WORKLOADS).filter((each) => each.includes(values.only))) {
    const passes = Array.from({ length: Number(values.passes) }, (_, pass) =>
      isolated(import.meta.url, 'compare', name, positionals[0], pass, values),
    );
    figures.push(median(passes));
    const range = `${ratio(Math.min(...passes))} to ${ratio(Math.max(...passes))}`;
    console.log(`${name}: ${ratio(figures.at(-1))} the other build's time (passes ${range})`);
  }
  console.log(`Geometric mean ${ratio(geometricMean(figures))}, worst ${ratio(Math.max(...figures))}`);
}
