// The thread pool. The calling thread runs every piece's host code, since only it can see the input's buffers, and posts
// their kernel calls on a board for the workers. While they are busy, it works through pieces of its own.
import { nextTurn } from '#platform';
import { findThreads } from '#threads';
import { fail } from '../errors.js';
import type { Budget } from '../limits.js';
import { Board, DONE, EMPTY, FAILED, POSTED, RUNNING } from '../runtime/board.js';
import type { Threads } from '../runtime/threads.js';
import { Arena, PAGE_BYTES } from './arena.js';
import { Scope } from './scope.js';
import type { Crew, Piece, Work } from './work.js';

/** The most threads. Past about this many, the calling thread's copying is what everything waits for. */
const MAX_THREADS = 8;
/** Pieces under way for each worker, so that it finds a call waiting while the calling thread is in one. */
const LANES_PER_WORKER = 4;
/** Idle workers exit after this long, and the pool's memory goes with them. */
const IDLE_MS = 3000;
/** The longest wait for workers to start. */
const START_MS = 10_000;

/** Thrown when a worker dies with a call unfinished. What it was writing cannot be trusted. */
export class WorkerLost {}

interface Lane {
  readonly scope: Scope;
  work?: Work<void>;
  /** That of its last call, if the calling thread made it. */
  result: number;
}

class Pool implements Crew {
  readonly arena: Arena;
  /** Settles when every worker has started or failed to. */
  readonly started: Promise<unknown>;
  readonly size: number;
  busy = false;
  /** Whether a worker has gone. The pool then finishes its call if it can, and takes no other. */
  retired = false;
  threads = 1;
  readonly #board: Board;

  constructor(runtime: Threads, size: number) {
    const module = runtime.module();
    const memory = new WebAssembly.Memory({ initial: 1, maximum: 2 ** 32 / PAGE_BYTES, shared: true });
    const buffer = Board.allocate((size - 1) * LANES_PER_WORKER);
    this.size = size;
    this.arena = new Arena(module, memory);
    this.#board = new Board(buffer, this.arena.kernels);
    const starts = Array.from({ length: size - 1 }, () => {
      let ready = false;
      let settle: (value?: unknown) => void;
      const settled = new Promise((resolve) => {
        settle = resolve;
      });
      runtime.start({ module, memory, buffer, idleMs: IDLE_MS }, (report) => {
        ready ||= report === 'ready';
        if (report === 'ready') this.threads++;
        else this.retire();
        unavailable ||= !ready;
        settle();
      });
      return settled;
    });
    this.started = Promise.all(starts);
  }

  retire(): void {
    this.retired = true;
    this.#board.close();
    if (pool === this) pool = undefined;
  }

  *forEach(scope: Scope, count: number, piece: Piece): Work<void> {
    const board = this.#board;
    // The last lane is not on the board. Its pieces stay on this thread, and so in one core's cache.
    const lanes = Array.from({ length: board.lanes + 1 }, (): Lane => ({ scope: scope.child(), result: 0 }));
    let [begun, ended] = [0, 0];
    while (ended < count) {
      let idle = true;
      for (const [index, lane] of lanes.entries()) {
        const own = index === board.lanes;
        const state = own ? EMPTY : board.state(index);
        if (state === FAILED) fail('BAD_DATA', 'A kernel stopped. Was an input changed while it was in use?');
        if (state === POSTED || state === RUNNING || (!lane.work && begun === count)) continue;
        if (own && !idle) continue;
        idle = false;
        lane.work ??= piece(lane.scope, begun++);
        let step = lane.work.next(state === DONE ? board.take(index) : lane.result);
        while (!step.done && typeof step.value === 'number') step = lane.work.next(yield step.value);
        if (!step.done && typeof step.value !== 'number') {
          if (own) lane.result = yield step.value;
          else board.post(index, step.value.kernel, step.value.args, this.arena.bytes.length / PAGE_BYTES);
          continue;
        }
        lane.work = undefined;
        lane.scope.close();
        ended++;
      }
      if (!idle) continue;
      const claimed = board.claim(ended);
      if (claimed >= 0) board.perform(claimed);
      else if (this.retired && this.#running()) throw new WorkerLost();
      yield 0;
    }
  }

  /** Ends a call. After a failure, workers may still be writing: their memory is not reused until they stop. */
  async release(scope: Scope): Promise<void> {
    const board = this.#board;
    for (let lane = 0; lane < board.lanes; lane++) board.move(lane, POSTED, EMPTY);
    while (this.#running() && !this.retired) await nextTurn();
    for (let lane = 0; lane < board.lanes; lane++) for (const state of [DONE, FAILED]) board.move(lane, state, EMPTY);
    scope.close();
    this.busy = false;
  }

  #running(): boolean {
    for (let lane = 0; lane < this.#board.lanes; lane++) if (this.#board.state(lane) === RUNNING) return true;
    return false;
  }
}

let pool: Pool | undefined;
/** Whether workers cannot start here, as when a bundler has left their script behind or a policy forbids it. */
let unavailable = false;

/** A scope whose pieces run on the pool, and the way to end it. */
export interface Lease {
  readonly scope: Scope;
  release(): Promise<void>;
}

/**
 * Takes the pool for one call, starting it if need be, or gives undefined if there can be only one thread.
 * With `'auto'` the call begins at once, and workers join in as they start.
 */
export async function leasePool(wanted: number | 'auto', budget: Budget): Promise<Lease | undefined> {
  const runtime = unavailable ? undefined : findThreads();
  const size = Math.min(MAX_THREADS, wanted === 'auto' ? (runtime?.cores ?? 1) : wanted);
  if (!runtime || size < 2 || pool?.busy) return undefined;
  if (pool?.size !== size) {
    pool?.retire();
    try {
      pool = new Pool(runtime, size);
    } catch {
      unavailable = true;
      return undefined;
    }
  }
  const taken = pool;
  taken.busy = true;
  // A limit that ends this wait is met again at the job's first step.
  if (wanted !== 'auto' && taken.threads < size) await budget.wait(taken.started, START_MS).catch(() => {});
  const scope = new Scope(taken.arena, budget, taken);
  return { scope, release: () => taken.release(scope) };
}
