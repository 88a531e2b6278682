// Everything that the joins suite times.
import { readFileSync } from 'node:fs';
import { tableFromIPC } from 'apache-arrow';
import { join } from 'arrow-join';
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

/** Loads a saved workload into one engine, and returns its forms. */
export function loadEngine(name, { files, options, columns }) {
  const ipc = (side) => readFileSync(files[side]);
  if (name in LOADERS) return LOADERS[name]({ options, columns, ipc });
  const [left, right] = [tableFromIPC(ipc(0)), tableFromIPC(ipc(1))];
  return [{ run: () => ARROW_TO_ARROW[name](left, right, options), digest: digestTable }];
}
