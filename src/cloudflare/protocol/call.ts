import { Budget } from '../../base/budget.js';
import { type ArrowJoinError, fail } from '../../base/errors.js';
import type { Limits } from '../../base/limits.js';
import { Context } from '../../engine/context.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { totalBytes } from './blocks.js';
import type { TabletStub } from './messages.js';
import { type Reply, type ShardStats, type Terms, unwrap } from './messages.js';
import type { NamespaceLike } from './platform.js';

/** Workers let six connections wait at once, and queue any more. */
export const CONNECTIONS = 6;
/** An RPC value may have 32 MiB. This leaves room for what goes with the blocks. */
const MAX_MESSAGE_BYTES = 30 * 2 ** 20;

/** One call's dealings with Durable Objects, under one budget. */
export class Call {
  /** Time and memory. */
  readonly budget: Budget;
  /** Holds the bytes of messages until the call closes. It never borrows an arena: work that needs one uses {@link run}. */
  readonly scope: Context;
  /** Counts the rows that `maxRows` limits, apart from those that are routed, encoded and decoded on the way. */
  readonly output: Budget;
  readonly #stats: ShardStats = { requests: 0, calls: 0, bytesSent: 0, bytesReceived: 0, peakMemory: 0 };
  readonly #patience: number;
  readonly #open = new Set<Disposable>();
  #closed = false;

  /** `patience` caps each wait, in milliseconds. */
  constructor(limits: Limits | undefined, patience = Infinity) {
    this.budget = new Budget({ ...limits, maxRows: undefined });
    this.scope = new Context(this.budget);
    this.output = new Budget({ maxRows: limits?.maxRows });
    this.#patience = patience;
  }

  get stats(): ShardStats {
    return { ...this.#stats, peakMemory: Math.max(this.#stats.peakMemory, this.budget.peak) };
  }

  /** What is left of the limits, for a function that keeps a budget of its own. */
  get limits(): Terms & Limits {
    const { remaining, maxMemory, held, signal } = this.budget;
    return { timeout: remaining, maxMemory: maxMemory - held, signal };
  }

  /** Runs a job in an arena that is borrowed only for it, so that none is kept through a wait. */
  run<T>(job: (scope: Scope) => Work<T>): T {
    return new Context(this.budget).run(job);
  }

  /** Adds to the stats. */
  count({ requests = 0, calls = 0, bytesSent = 0, bytesReceived = 0, peakMemory = 0 }: Partial<ShardStats>): void {
    const stats = this.#stats;
    stats.requests += requests;
    stats.calls += calls;
    stats.bytesSent += bytesSent;
    stats.bytesReceived += bytesReceived;
    stats.peakMemory = Math.max(stats.peakMemory, peakMemory);
  }

  /** Calls the object named `name`, which is told what is left of the limits. */
  ask<T>(
    namespace: NamespaceLike,
    name: string,
    send: (stub: TabletStub, terms: Terms) => Promise<Reply<T>>,
  ): Promise<T> {
    return this.receive(() => {
      this.count({ requests: 1 });
      // A stub is broken for good by one failure, so none is kept.
      const stub = namespace.get(namespace.idFromName(name) as never) as TabletStub;
      return send(stub, { timeout: this.budget.remaining, maxMemory: this.budget.maxMemory });
    });
  }

  /** Makes a remote call, and waits for its reply no longer than the limits allow. */
  async receive<T>(send: () => Promise<Reply<T>>): Promise<T> {
    this.budget.check();
    if (this.#closed) fail('FETCH_FAILED', 'The call has ended.');
    this.count({ calls: 1 });
    const sent = (async (): Promise<Reply<T>> => send())().catch((error) =>
      fail('FETCH_FAILED', `A Durable Object of the table failed: ${error?.message ?? error}`, error),
    );
    const awaited = new Budget().wait(sent, this.#patience).catch((error: ArrowJoinError) => {
      if (error.code !== 'TIMEOUT_EXCEEDED') throw error;
      return fail('FETCH_FAILED', `A Durable Object of the table gave no answer in ${this.#patience} ms.`);
    });
    return unwrap(await this.budget.wait(awaited));
  }

  /** Disposes of `resource` when the call closes, or now if it has. */
  hold(resource: Disposable): void {
    if (this.#closed) resource[Symbol.dispose]();
    else this.#open.add(resource);
  }

  /** Disposes of a resource before the call closes. */
  drop(resource: Disposable): void {
    if (this.#open.delete(resource)) resource[Symbol.dispose]();
  }

  /** Ends what is still in flight. */
  close(): void {
    this.#closed = true;
    for (const resource of this.#open) this.drop(resource);
    this.scope.close();
  }
}

/** The bytes of the blocks for one message, unless that is more than it can carry. `what` and `fix` are for the error. */
export function messageBytes(blocks: readonly Uint8Array[], what: string, fix: string): number {
  const bytes = totalBytes(blocks);
  if (bytes <= MAX_MESSAGE_BYTES) return bytes;
  return fail('LIMIT_EXCEEDED', `${what} takes ${bytes} bytes, and one message carries ${MAX_MESSAGE_BYTES}. ${fix}`);
}

/** Runs `job` for each item, a few at a time. After a failure it starts no more, and throws without waiting. */
export async function inParallel<T>(
  items: readonly T[],
  job: (item: T, index: number) => Promise<unknown>,
  width = CONNECTIONS,
): Promise<void> {
  let next = 0;
  const work = async (): Promise<void> => {
    try {
      while (next < items.length) await job(items[next], next++);
    } finally {
      next = items.length;
    }
  };
  await Promise.all(Array.from({ length: width }, work));
}
