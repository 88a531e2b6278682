import { fillBlock } from '../engine/fill.js';
import type { Ptr, Scope } from '../engine/scope.js';
import type { Work } from '../engine/work.js';
import type { KeyLayout } from './layout.js';

/**
 * Keys for each bucket of four. A fuller table is smaller, but more of its keys overflow their buckets (one in 25 at
 * two keys a bucket, one in 230 at one), and following those is a sixth of a probe. So a table is kept emptier if it has
 * few keys, or if it fits the last cache either way and memory is plentiful. Wider keys lose more than they gain by
 * that, since their entries need the cache too.
 */
const SMALL_LOAD = 1;
const LARGE_LOAD = 2;
const SMALL_KEYS = 2 ** 15;
const CACHED_KEYS = 2 ** 18;

/** An empty hash table with room for `capacity` distinct keys. assembly/keys/hash-table.ts draws it. */
export function* createTable(scope: Scope, { width, seed }: KeyLayout, capacity: number): Work<Ptr> {
  const { kernels } = scope;
  const isSmall = capacity <= (width === 4 && scope.budget.hasPlenty ? CACHED_KEYS : SMALL_KEYS);
  const buckets = Math.ceil((capacity + 1) / (isSmall ? SMALL_LOAD : LARGE_LOAD));
  const table = scope.alloc(kernels.tableBytes(width, buckets, capacity));
  yield* fillBlock(table, kernels.clearedBytes(buckets), 0);
  kernels.openTable(table, width, buckets, capacity, ...seed);
  return table;
}
