import type { KeyLayout } from '../keys/layout.js';
import type { Ptr, Scope } from '../wasm/scope.js';
import { fillBlock, type Work } from '../wasm/work.js';

/**
 * Keys for each bucket of four. A fuller table is smaller, but more of its lookups meet a full bucket and mispredict,
 * so one that fits the cache either way is kept emptier (bench/suites/sweeps.js).
 */
const SMALL_LOAD = 0.75;
const LARGE_LOAD = 1.25;
const SMALL_KEYS = 2 ** 15;

/** An empty hash table with room for `capacity` distinct keys. assembly/table.ts draws it. */
export function* createTable(scope: Scope, { width, seed }: KeyLayout, capacity: number): Work<Ptr> {
  const { kernels } = scope;
  const buckets = Math.ceil((capacity + 1) / (capacity <= SMALL_KEYS ? SMALL_LOAD : LARGE_LOAD));
  const table = scope.alloc(kernels.tableBytes(width, buckets, capacity));
  yield* fillBlock(table, kernels.clearedBytes(buckets), 0xff);
  kernels.openTable(table, width, buckets, capacity, ...seed);
  return table;
}
