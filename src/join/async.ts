import type { Table } from 'apache-arrow/table';
import { isArrow, type TableLike } from '../arrow/input.js';
import { CALLBACK, COUNT, type Rules } from '../options.js';
import { leasePool, WorkerLost } from '../wasm/pool.js';
import { Pacer } from '../wasm/work.js';
import { JoinCall } from './call.js';
import { joinTables } from './join.js';
import type { JoinIndex } from './join-index.js';
import { JOIN_RULES, type JoinOptions } from './options.js';
import { Tracker } from './tracker.js';

/** The options of {@link joinAsync}. */
export interface AsyncJoinOptions extends JoinOptions {
  /** The most threads to use, the caller's among them. `'auto'`, the default, takes more only where they pay. */
  threads?: number | 'auto';
  /** Called as the join goes. `done` never falls, and reaches `total` once, at the end. */
  onProgress?: (done: number, total: number) => void;
}

const ASYNC_RULES: Rules = {
  ...JOIN_RULES,
  threads: [(value) => value === 'auto' || COUNT[0](value), `"auto" or ${COUNT[1]}`],
  onProgress: CALLBACK,
};

/**
 * `'auto'` takes threads when both sides have this many rows (bench/suites/scaling.js). A smaller side stays in cache,
 * and the join is then mostly copying in and out, which only the calling thread can do.
 */
const AUTO_THREAD_ROWS = 2_000_000;

/** An input's rows, as far as can be told without reading it. Plain rows count for none, since reading them is the cost. */
function knownRows(input: unknown): number {
  if (Array.isArray(input))
    return isArrow(input[0]) ? input.reduce((rows, table) => rows + (table?.numRows ?? 0), 0) : 0;
  return isArrow(input)
    ? input.numRows
    : ((Object.values(input ?? {})[0] as ArrayLike<unknown> | undefined)?.length ?? 0);
}

/** The same rows as {@link join}, but the event loop keeps turning, and threads share the work where there are any. */
export async function joinAsync(
  left: TableLike,
  right: TableLike | JoinIndex,
  options: AsyncJoinOptions,
): Promise<Table> {
  const call = new JoinCall('joinAsync', right, options, ASYNC_RULES, new Tracker(options?.onProgress));
  const { threads = 'auto' } = options;
  // A JoinIndex lives in memory that is not shared.
  const alone =
    call.built ||
    threads === 1 ||
    (threads === 'auto' && !(Math.min(knownRows(left), knownRows(right)) >= AUTO_THREAD_ROWS));
  const lease = alone ? undefined : await leasePool(threads, call.budget);
  if (lease) {
    try {
      return await new Pacer().run(lease.scope, joinTables(lease.scope, call, left));
    } catch (error) {
      if (!(error instanceof WorkerLost)) throw error;
    } finally {
      await lease.release();
    }
    call.budget.startOver();
  }
  const scope = call.openScope();
  try {
    return await new Pacer().run(scope, joinTables(scope, call, left));
  } finally {
    scope.close();
  }
}
