import type { Table } from 'apache-arrow/table';
import type { TableLike } from '../arrow/input.js';
import { CALLBACK, COUNT, type Rules } from '../options.js';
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

/** The same rows as {@link join}, but the event loop keeps turning, and threads share the work where there are any. */
export async function joinAsync(
  left: TableLike,
  right: TableLike | JoinIndex,
  options: AsyncJoinOptions,
): Promise<Table> {
  const call = new JoinCall('joinAsync', right, options, ASYNC_RULES, new Tracker(options?.onProgress));
  const scope = call.openScope();
  try {
    return await new Pacer().run(scope, joinTables(scope, call, left));
  } finally {
    scope.close();
  }
}
