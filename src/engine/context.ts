import { Budget } from '../base/budget.js';
import type { Limits } from '../base/limits.js';
import { type Arena, borrowArena, returnArena } from './arena.js';
import { run } from './run.js';
import { type Resources, Scope, type Workers } from './scope.js';
import type { Work } from './work.js';

/** Borrows an arena when one is first needed, so that a call which only waits for I/O never starts WebAssembly. */
class CallResources implements Resources {
  readonly budget: Budget;
  readonly workers: Workers | undefined;
  readonly #given: Arena | undefined;
  #borrowed: Arena | undefined;

  constructor(budget: Budget, arena: Arena | undefined, workers: Workers | undefined) {
    this.budget = budget;
    this.workers = workers;
    this.#given = arena;
  }

  get arena(): Arena {
    if (this.#given) return this.#given;
    this.#borrowed ??= borrowArena();
    return this.#borrowed;
  }

  returnArena(): void {
    if (this.#borrowed) returnArena(this.#borrowed);
    this.#borrowed = undefined;
  }
}

/** The outermost scope of one call: its budget and deadline, its arena and its threads. */
export class Context extends Scope {
  readonly #resources: CallResources;

  /** Without an `arena`, it borrows one until it closes. */
  constructor(limits?: Limits | Budget, arena?: Arena, workers?: Workers) {
    const resources = new CallResources(limits instanceof Budget ? limits : new Budget(limits), arena, workers);
    super(resources);
    this.#resources = resources;
  }

  /** Runs a job to its end, and closes. */
  run<T>(job: (scope: Scope) => Work<T>): T {
    try {
      return run(this, job(this));
    } finally {
      this.close();
    }
  }

  /** Waits for an asynchronous job, and closes. */
  async runAsync<T>(job: (scope: Scope) => Promise<T>): Promise<T> {
    try {
      return await job(this);
    } finally {
      this.close();
    }
  }

  /** Yields what a job yields, and closes however the loop over it ends. */
  async *stream<T>(job: (scope: Scope) => AsyncIterable<T>): AsyncGenerator<T, void> {
    try {
      yield* job(this);
    } finally {
      this.close();
    }
  }

  override close(): void {
    super.close();
    this.#resources.returnArena();
  }
}
