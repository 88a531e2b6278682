// Everything that the joins suite times.
import { readFileSync } from 'node:fs';
import { tableFromIPC } from 'apache-arrow';
import { crossJoin, join, joinAsOf, joinRange } from 'arrow-join';
import { mapJoin } from '../baseline/map-join.js';
import { typedJoin } from '../baseline/typed-join.js';
import { LOADERS } from '../peers/index.js';
import { digestTable } from '../workloads/tables.js';

export const OURS = 'arrow-join';
export const ANY_ORDER = "order: 'any'";
export const BASELINES = ['Map join', 'typed arrays'];
export const PEERS = Object.keys(LOADERS);

const ARROW_TO_ARROW = {
  [OURS]: join,
  [ANY_ORDER]: (left, right, options) => join(left, right, { ...options, order: 'any' }),
  [BASELINES[0]]: mapJoin,
  [BASELINES[1]]: typedJoin,
};

const ORDERED = { joinAsOf, joinRange, crossJoin };

/** Loads a saved workload into one engine, and returns its forms. One that is not on equality names its `call`. */
export function loadEngine(name, { files, ...workload }) {
  const ipc = (side) => readFileSync(files[side]);
  if (name in LOADERS) return LOADERS[name]({ ...workload, ipc });
  const [left, right] = [tableFromIPC(ipc(0)), tableFromIPC(ipc(1))];
  const call = ORDERED[workload.call] ?? ARROW_TO_ARROW[name];
  return [{ run: () => call(left, right, workload.options), digest: digestTable }];
}
