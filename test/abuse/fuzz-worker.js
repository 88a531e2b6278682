// Runs the fuzzer's cases, and reports each to the watchdog in fuzz.js.
import { strictEqual } from 'node:assert';
import { parentPort, workerData } from 'node:worker_threads';
import { join } from 'arrow-join';
import { seeded } from '../support/tables.js';
import { arrowCase } from './kinds/arrow.js';
import { ipcCase } from './kinds/ipc.js';
import { jsonCase } from './kinds/json.js';
import { isRefusal } from './kinds/outcome.js';
import { parquetCase } from './kinds/parquet.js';

const MAKERS = { arrow: arrowCase, ipc: ipcCase, parquet: parquetCase, json: jsonCase };
/** The kinds take turns, and those with more to go wrong take more. */
const TURNS = ['arrow', 'ipc', 'arrow', 'parquet', 'arrow', 'ipc', 'arrow', 'parquet', 'arrow', 'json'];

function checkNextCall() {
  const joined = join({ k: Int32Array.of(1, 2, 3) }, { k: Int32Array.of(3, 1), v: ['c', 'a'] }, { on: 'k' });
  strictEqual([...joined.getChild('v')].join(), 'a,c');
}

for (let seed = workerData.first; seed < workerData.end; seed++) {
  const kind = TURNS[seed % TURNS.length];
  const { label, run } = MAKERS[kind](seeded(seed));
  parentPort.postMessage({ seed, kind, label });
  try {
    let outcome = 'result';
    try {
      await run();
    } catch (error) {
      if (!isRefusal(error)) throw error;
      outcome = error.code;
    }
    checkNextCall();
    parentPort.postMessage({ outcome });
  } catch (error) {
    parentPort.postMessage({ fault: error?.stack ?? String(error) });
  }
}
