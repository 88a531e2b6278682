// The planner: pure functions of row counts and of the keys' layout. bench/README.md has the sweeps that set the thresholds.
import type { JoinOptions, JoinStats } from './options.js';

/** A direct table this many times the build rows is about as large as their hash table, and quicker. */
export const DIRECT_SLOTS_PER_ROW = 8;
/** Up to this size, clearing a sparser direct table still pays, if the join has as many rows as it has slots. */
export const CACHED_DIRECT_SLOTS = 2 ** 21;
/** A sparser one goes through a bitmap of ranks, if that has at most this many slots, and this many for each row. */
const RANKED_SLOTS = 2 ** 22;
const RANKED_SLOTS_PER_ROW = 256;
/** A hash table of fewer rows than this is in the nearest cache, and ranking gains nothing. */
const RANKED_ROWS = 1024;
/** Past this many build rows a hash table has left the cache, and partitioning both sides costs less than its misses. */
export const RADIX_ROWS = 400_000;
/** The build rows that a partition aims for: fewer keep its table in L2, more keep its runs long. */
const PARTITION_ROWS = 2 ** 14;
const MAX_PARTITION_BITS = 10;
/** Sides are of like size within this factor. A right side of fewer rows than this is not worth sampling. */
const LIKE_SIZE = 12;
const SAMPLED_ROWS = 2 ** 17;

export interface Plan {
  readonly strategy: JoinStats['strategy'];
  /** A power of two. */
  readonly partitions: number;
  /** Whether a direct table is indexed by the ordinals' ranks. */
  readonly ranked?: boolean;
}

export interface Facts {
  readonly buildRows: number;
  /** Undefined where the table outlives one probe. It is then never partitioned. */
  readonly probeRows?: number;
  /** How many ordinals there are, if the keys are ordinals. */
  readonly span?: number;
}

/**
 * The side to build on: the one with fewer rows, and the right on a tie. `either` is for sides of like size, where the
 * right is the quicker if its keys are unique, since the left's order then costs nothing to keep.
 */
export function planBuild(leftRows: number, rightRows: number, keepsOrder: boolean): JoinStats['build'] | 'either' {
  if (leftRows >= rightRows) return 'right';
  return keepsOrder && rightRows >= SAMPLED_ROWS && leftRows * LIKE_SIZE > rightRows ? 'either' : 'left';
}

export function planStrategy(
  { buildRows, probeRows, span = Infinity }: Facts,
  hint: JoinOptions['strategy'] = 'auto',
): Plan {
  const sparseSlots = Math.min(CACHED_DIRECT_SLOTS, hint === 'direct' ? Infinity : buildRows + (probeRows ?? 0));
  const dense = span <= Math.max(DIRECT_SLOTS_PER_ROW * buildRows, sparseSlots, 1);
  const ranked = buildRows >= RANKED_ROWS && span <= Math.min(RANKED_SLOTS, RANKED_SLOTS_PER_ROW * buildRows);
  if (!dense && ranked && (hint === 'auto' || hint === 'direct')) return { strategy: 'direct', partitions: 1, ranked };
  const radix = probeRows !== undefined && hint !== 'hash' && (hint === 'radix' || (!dense && buildRows > RADIX_ROWS));
  if (!radix) return { strategy: dense && hint !== 'hash' ? 'direct' : 'hash', partitions: 1 };
  const bits = Math.round(Math.log2(buildRows / PARTITION_ROWS));
  return { strategy: 'radix', partitions: 2 ** Math.min(MAX_PARTITION_BITS, Math.max(1, bits)) };
}
