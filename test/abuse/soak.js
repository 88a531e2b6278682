// Makes many small calls, some of them timed out, aborted or left early, and reports what they leave behind.
// `node --expose-gc test/abuse/soak.js [calls] [seed]`
import { createHook } from 'node:async_hooks';
import { getEventListeners, once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Deadline } from 'arrow-join';
import { seeded } from '../support/tables.js';
import { pick } from './kinds/outcome.js';
import { CALLS, STALLS } from './soak-calls.js';

const SIDE_BY_SIDE = 4;
/** Memory is read after each of this many equal parts of the run. The first few warm up code and caches. */
const PARTS = 10;
const WARM_PARTS = 4;
/** The most that live memory may grow after that. Compiled code accounts for some. */
const GROWTH_BYTES = 2 * 2 ** 20;
/** Idle workers exit by themselves, well within this. */
const WORKER_WAIT_MS = 30_000;

const ABORTED = new Error('Aborted by the soak.');
/** A signal that outlives every call, on which a forgotten listener would stay. */
const lasting = new AbortController().signal;

function abortingSoon() {
  const controller = new AbortController();
  setImmediate(() => controller.abort(ABORTED));
  return controller.signal;
}

function expiringAfter(readings) {
  let now = 0;
  return new Deadline(readings, { now: () => now++ });
}

/** Limits, each with the one failure that it may cause. The first two end a stalled call too. */
const LIMITS = [
  [(next) => ({ timeout: next(3), signal: lasting }), 'TIMEOUT_EXCEEDED'],
  [() => ({ timeout: 600_000, signal: abortingSoon() }), 'aborted'],
  [(next) => ({ deadline: expiringAfter(next(40)) }), 'TIMEOUT_EXCEEDED'],
  [(next) => ({ maxMemory: next(20_000) }), 'LIMIT_EXCEEDED'],
  [(next) => ({ maxRows: next(30) }), 'LIMIT_EXCEEDED'],
  [() => ({ timeout: 600_000, signal: lasting })],
  [() => ({ timeout: 600_000, signal: lasting })],
  [() => ({})],
];

async function oneCall(next) {
  const stalls = next(10) === 0;
  const [name, call] = pick(next, Object.entries(stalls ? STALLS : CALLS));
  const [limits, allowed] = pick(next, stalls ? LIMITS.slice(0, 2) : LIMITS);
  try {
    await call(limits(next), next);
    return 'result';
  } catch (error) {
    const outcome = error === ABORTED ? 'aborted' : error.code;
    if (allowed && outcome === allowed) return outcome;
    throw new Error(`${name} failed: ${error.message}`, { cause: error });
  }
}

async function measure() {
  for (let round = 0; round < 3; round++) {
    await nextTurn();
    globalThis.gc();
  }
  const { heapUsed, external, rss } = process.memoryUsage();
  return { live: heapUsed + external, rss };
}

/** Makes `calls` calls. Gives the count of each outcome, the readings of memory, and what is `left` at the end. */
export async function soak(calls, seed) {
  const [timers, workers, outcomes, memory] = [new Set(), new Set(), {}, []];
  // A hook sees even the timers that would not keep the process alive.
  const hook = createHook({
    init: (id, type) => type === 'Timeout' && timers.add(id),
    destroy: (id) => timers.delete(id),
  }).enable();
  let started = 0;
  const onWorker = (worker) => {
    started++;
    workers.add(worker.once('exit', () => workers.delete(worker)));
  };
  process.on('worker', onWorker);

  const seeds = seeded(seed);
  let made = 0;
  for (let part = 1; part <= PARTS; part++) {
    const lane = async () => {
      while (made < (calls * part) / PARTS) {
        made++;
        const outcome = await oneCall(seeded(seeds(2 ** 32)));
        outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
      }
    };
    await Promise.all(Array.from({ length: SIDE_BY_SIDE }, lane));
    memory.push(await measure());
  }

  const left = { timers: timers.size, listeners: getEventListeners(lasting, 'abort').length };
  hook.disable();
  process.off('worker', onWorker);
  // Workers do not keep the process alive, so this timer does.
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), WORKER_WAIT_MS);
  await Promise.allSettled([...workers].map((worker) => once(worker, 'exit', patience)));
  clearTimeout(timer);
  const growth = memory.at(-1).live - memory[WARM_PARTS - 1].live;
  return {
    outcomes,
    memory,
    started,
    left: { ...left, workers: workers.size, bytes: growth > GROWTH_BYTES ? growth : 0 },
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [calls = 100_000, seed = 1] = process.argv.slice(2).map(Number);
  const { outcomes, memory, started, left } = await soak(calls, seed);
  const mib = (bytes) => Number((bytes / 2 ** 20).toFixed(1));
  console.table(memory.map(({ live, rss }) => ({ 'live MiB': mib(live), 'resident MiB': mib(rss) })));
  console.log({ outcomes, workersStarted: started, left });
  process.exitCode = Object.values(left).some(Boolean) ? 1 : 0;
}
