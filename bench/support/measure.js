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
/** How long a contender runs before its first turn. */
const WARM_UP_MS = 500;
/** A contender slower than this gains nothing from an untimed run before each turn. */
const WARMED_MS = 1500;
/** A contender takes no more turns once its samples add up to this. */
const ENOUGH_MS = 2000;
/** One whose first run takes longer than this is not run again: that run is its time. */
const ONCE_MS = 3000;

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

/** One way to do the work, in this process. `digest` turns its result into what all contenders must agree on. */
export class Contender {
  #run;
  #digest;
  #async;
  #firstMs;

  constructor({ run, digest }) {
    this.#run = run;
    this.#digest = digest;
  }

  /** The first run, with its digest, and then a warm-up for the JIT compiler. */
  async first() {
    const start = performance.now();
    const pending = this.#run();
    this.#async = typeof pending?.then === 'function';
    const result = await pending;
    this.#firstMs = performance.now() - start;
    const digest = await this.#digest?.(result);
    for (const end = performance.now() + WARM_UP_MS - this.#firstMs; performance.now() < end; ) await this.#run();
    return { ms: this.#firstMs, digest };
  }

  /** One turn: an untimed run, so that it does not pay for the last contender's use of the caches, and then timed ones. */
  async turn() {
    const [run, async] = [this.#run, this.#async];
    if (this.#firstMs < WARMED_MS) await run();
    const bench = new Bench({ time: ROUND_MS, iterations: 1, warmup: false, throws: true });
    // The result is dropped, because tinybench would look inside it.
    const [{ result }] = await bench
      .add('', async ? async () => void (await run()) : () => void run(), { async })
      .run();
    return result.latency.p50;
  }
}

/**
 * Times contenders side by side, and returns each one's median in milliseconds, by name.
 * A contender is a function, `{ run, digest }`, or one in another process (remote.js), which is left out if it cannot
 * finish. Each runs once first, and the digests of the results must be equal; `digest` in the options serves those
 * with none of their own. Then they take turns for `rounds` rounds.
 */
export async function measure(contenders, { digest, rounds = 5 } = {}) {
  const entries = [];
  for (const [name, each] of Object.entries(contenders)) {
    const contender = each.turn
      ? each
      : new Contender({ digest, ...(typeof each === 'function' ? { run: each } : each) });
    const first = await contender.first();
    // One that takes no turns gives its memory back, or the rest might find none.
    if (!first || first.ms > ONCE_MS) await contender.close?.();
    if (first) entries.push({ name, contender, ...first, samples: [] });
  }
  const [expected, ...others] = entries.filter((entry) => entry.digest !== undefined);
  for (const found of others) {
    const message = `${found.name} and ${expected.name} disagree: ${JSON.stringify([found.digest, expected.digest])}`;
    deepStrictEqual(found.digest, expected.digest, message);
  }
  for (let round = 0; round < rounds; round++) {
    for (const { contender, ms, samples } of entries) {
      if (samples.reduce((total, sample) => total + sample, 0) > ENOUGH_MS) continue;
      const sample = ms > ONCE_MS ? ms : await contender.turn();
      samples.push(sample ?? ms);
    }
  }
  return Object.fromEntries(entries.map(({ name, samples }) => [name, median(samples)]));
}

/**
 * How many times a headline table is measured, each time in new processes. A shared machine has slow spells that outlast
 * all the turns of one workload, and they slow some engines more than others.
 */
export const PASSES = 3;

/** The median over passes of a time or a ratio of times, leaving out the passes that lack a contender. */
export function acrossPasses(passes, figureOf) {
  return median(passes.map(figureOf).filter(Number.isFinite));
}

/** The contenders of one pass. Arquero takes seconds for each run, so it is in the first alone. */
export function enginesOf(pass, engines) {
  return engines.filter((engine) => pass === 0 || engine !== 'Arquero');
}
