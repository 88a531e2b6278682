// Feeds the package damaged input. Each case must end in a result or an ArrowJoinError, within the caps below.
// `node test/abuse/fuzz.js [cases] [first seed]`. A case depends only on its seed, so `fuzz.js 1 <seed>` repeats it.
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';

/** A case takes milliseconds. This tells a hang from a busy machine. */
const CASE_MS = 20_000;
const HEAP_MIB = 512;
const PROCESS_BYTES = 2 ** 30;
const WATCH_MS = 50;

/** Runs seeds from `first` in one worker, until `end` or a case that breaks a cap. Resolves to the next seed. */
function runWatched(first, end, record) {
  const worker = new Worker(new URL('fuzz-worker.js', import.meta.url), {
    workerData: { first, end },
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MIB },
    execArgv: [],
  });
  let [current, fault, following] = [undefined, undefined, first];
  let started = performance.now();
  const stop = (reason) => {
    fault ??= reason;
    worker.terminate();
  };
  const watchdog = setInterval(() => {
    if (current && performance.now() - started > CASE_MS) stop(`It ran for more than ${CASE_MS} ms.`);
    if (process.memoryUsage.rss() > PROCESS_BYTES) stop(`The process passed ${PROCESS_BYTES} bytes.`);
  }, WATCH_MS);
  worker.on('error', (error) => stop(error.stack));
  worker.on('message', (message) => {
    if ('seed' in message) [current, started, following] = [message, performance.now(), message.seed + 1];
    else {
      record({ ...current, ...message });
      current = undefined;
    }
  });
  return new Promise((resolve, reject) => {
    worker.on('exit', () => {
      clearInterval(watchdog);
      if (!current && (fault || following < end)) return reject(new Error(`It stopped before ${following}. ${fault}`));
      if (current) record({ ...current, fault: fault ?? 'It waited for something that could never come.' });
      resolve(following);
    });
  });
}

/** Runs `cases` seeds from `first`. Gives the count of each outcome for each kind of input, and the faults. */
export async function fuzz(cases, first, onFault) {
  const [outcomes, faults] = [{}, []];
  const record = ({ seed, kind, label, outcome = 'fault', fault }) => {
    outcomes[kind] ??= {};
    outcomes[kind][outcome] = (outcomes[kind][outcome] ?? 0) + 1;
    if (!fault) return;
    faults.push(`Seed ${seed}, ${kind}, ${label}: ${fault}`);
    onFault?.(faults.at(-1));
  };
  for (let seed = first; seed < first + cases; ) seed = await runWatched(seed, first + cases, record);
  return { outcomes, faults };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [cases = 10_000, first = 1] = process.argv.slice(2).map(Number);
  const { outcomes, faults } = await fuzz(cases, first, console.log);
  console.table(outcomes);
  console.log(`${cases} cases from seed ${first}, ${faults.length} faults`);
  process.exitCode = faults.length > 0 ? 1 : 0;
}
