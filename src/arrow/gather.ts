import type { Data } from 'apache-arrow/data';
import type { Scope } from '../wasm/scope.js';
import type { Work } from '../wasm/work.js';
import type { Resident } from './resident.js';
import { store } from './store.js';
import { type Indices, sliceIndices, TooLarge, take } from './take.js';

/** A column to gather, and the rows to take from it. */
export interface Pick {
  /** The column, or how to load it when its turn comes, so that it is still in cache when it is read. */
  readonly column: Resident | ((scope: Scope) => Work<Resident>);
  readonly indices: Indices;
}

/** Consecutive rows of gathered columns. */
export interface Gathered {
  readonly rows: number;
  readonly columns: Data[];
}

/** The most bytes in one buffer of an output batch. It keeps each step short, and far from overflowing an offset. */
const MAX_BUFFER_BYTES = 2 ** 23;
/** Under a small `maxMemory`, one buffer takes at most this share of it. */
const MEMORY_SHARE = 1 / 16;

/** Gathers rows from `from` on, up to `to`: all of them, or as many as fit one batch, and at least one. */
export function* gatherSome(scope: Scope, picks: readonly Pick[], from: number, to: number): Work<Gathered> {
  const maxBytes = Math.min(MAX_BUFFER_BYTES, scope.budget.maxMemory * MEMORY_SHARE);
  const scratch = scope.child();
  for (let rows = to - from; ; rows = Math.ceil(rows / 2)) {
    const columns: Data[] = [];
    let stored = 0;
    try {
      for (const { column, indices } of picks) {
        const resident = typeof column === 'function' ? yield* column(scratch) : column;
        const taken = yield* take(
          scratch,
          resident,
          sliceIndices(indices, from, from + rows),
          rows > 1 ? maxBytes : Infinity,
        );
        const before = scope.budget.held;
        columns.push(store(scratch, taken));
        stored += scope.budget.held - before;
        scratch.close();
      }
      yield rows;
      return { rows, columns };
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      scratch.close();
      scope.budget.release(stored);
    }
  }
}
