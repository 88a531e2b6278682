// The one way that anything here is timed.
//
// A suite is a module in bench/suites/ whose default export is `async ({ scale, only }) => Section[]`:
//   scale    multiplies every row count: 1 for real figures, 0.01 for a smoke run
//   only     a part of a workload's name, or undefined for all
//   Section  { title, note?, columns: string[], rows: (string | number)[][] }, shown as a Markdown table
import { deepStrictEqual } from 'node:assert';
import { Bench } from 'tinybench';

/** The least time that one contender runs in a round, so that quick ones are sampled many times. */
const ROUND_MS = 40;
/** A contender slower than this gains nothing from an untimed run before each turn. */
const WARMED_MS = 1500;
/** A contender takes no more turns once its samples add up to this. */
const ENOUGH_MS = 3000;
/** One whose first run takes longer than this is not run again: that run is its time. */
const ONCE_MS = 5000;

export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function geometricMean(values) {
  return Math.exp(values.reduce((total, value) => total + Math.log(value), 0) / values.length);
}

/** A figure to three significant digits. */
export function figure(value) {
  return Number(value.toPrecision(3)).toLocaleString('en-US', { maximumFractionDigits: 6 });
}

export function ratio(value) {
  return `${figure(value)}x`;
}

/** One turn: an untimed run, so that it does not pay for the last contender's use of the caches, and then timed ones. */
async function takeTurn({ name, run, async, firstMs }) {
  if (firstMs < WARMED_MS) await run();
  const bench = new Bench({ time: ROUND_MS, iterations: 1, warmup: false, throws: true });
  // The result is dropped, because tinybench would look inside it.
  const [{ result }] = await bench
    .add(name, async ? async () => void (await run()) : () => void run(), { async })
    .run();
  return result.latency.p50;
}

/**
 * Times contenders side by side, and returns each one's median in milliseconds, by name.
 * A contender is a function, or `{ run, digest }`. Each runs once first, and the digests of the results must be
 * equal; `digest` in the options serves those with none of their own. Then they take turns for `rounds` rounds.
 */
export async function measure(contenders, { digest, rounds = 7 } = {}) {
  const entries = Object.entries(contenders).map(([name, each]) => ({
    name,
    digest,
    ...(typeof each === 'function' ? { run: each } : each),
    samples: [],
  }));
  let expected;
  for (const entry of entries) {
    const start = performance.now();
    const pending = entry.run();
    entry.async = typeof pending?.then === 'function';
    const result = await pending;
    entry.firstMs = performance.now() - start;
    if (!entry.digest) continue;
    const found = { name: entry.name, digest: await entry.digest(result) };
    expected ??= found;
    deepStrictEqual(
      found.digest,
      expected.digest,
      `${found.name} and ${expected.name} disagree: ${JSON.stringify([found.digest, expected.digest])}`,
    );
  }
  for (let round = 0; round < rounds; round++) {
    for (const entry of entries) {
      if (entry.samples.reduce((total, ms) => total + ms, 0) > ENOUGH_MS) continue;
      entry.samples.push(entry.firstMs > ONCE_MS ? entry.firstMs : await takeTurn(entry));
    }
  }
  return Object.fromEntries(entries.map(({ name, samples }) => [name, median(samples)]));
}
