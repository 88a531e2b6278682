// Long jobs are generators, so that one body serves the synchronous call, the asynchronous one and threads.
// Each `yield` is a point where limits are checked and where the event loop may turn.
// On the way of a small join, write generators at the top level: V8 makes a prototype for each `function*` closure.
// Spell out objects there too: it makes a hidden class each time that a property is added to a spread.
import { nextTurn } from '#platform';
import { fail } from '../errors.js';
import { Budget, type Limits } from '../limits.js';
import type { Kernels } from './arena.js';
import { type Ptr, Scope } from './scope.js';

/** A kernel call that any thread may make. */
export interface Task {
  readonly kernel: keyof Kernels;
  readonly args: readonly (number | boolean)[];
}

/** A job that yields a {@link Task}, to get its result, or a count of the rows that it has just worked through. */
export type Work<T> = Generator<Task | number, T, number>;

/** One of several independent pieces of a job. Its scope closes when it ends. */
export type Piece = (scope: Scope, index: number) => Work<void>;

/** Threads that share an arena. */
export interface Crew {
  readonly threads: number;
  /** Runs pieces side by side, handing their tasks to whichever thread is free. */
  forEach(scope: Scope, count: number, piece: Piece): Work<void>;
}

/** Describes a kernel call: `const result = yield task('name', ...)`. */
export function task<K extends keyof Kernels>(kernel: K, ...args: Parameters<Kernels[K]>): Task {
  return { kernel, args };
}

/** Makes a kernel call on this thread. */
export function perform(kernels: Kernels, { kernel, args }: Task): number {
  try {
    return (kernels[kernel] as (...args: unknown[]) => number)(...args);
  } catch (error) {
    return fail('BAD_DATA', `The kernel ${kernel} stopped. Was an input changed while it was in use?`, error);
  }
}

/** Runs `count` independent pieces: in order, or side by side where there are threads. */
export function* forEach(scope: Scope, count: number, piece: Piece): Work<void> {
  if (scope.crew && count > 1) return yield* scope.crew.forEach(scope, count, piece);
  const inner = scope.child();
  for (let index = 0; index < count; index++) {
    yield* piece(inner, index);
    inner.close();
  }
}

/** The bytes set between two checks of the limits. */
const FILL_BYTES = 2 ** 21;

/** Sets every byte of a block that may be large. */
export function* fillBlock(ptr: Ptr, bytes: number, byte: number): Work<Ptr> {
  for (let done = 0; done < bytes; done += FILL_BYTES) {
    yield task('fillBytes', ptr + done, Math.min(FILL_BYTES, bytes - done), byte);
  }
  return ptr;
}

/** A block that may be large, with every byte set to `byte`. */
export function allocFilled(scope: Scope, bytes: number, byte: number): Work<Ptr> {
  return fillBlock(scope.alloc(bytes), bytes, byte);
}

/** Runs a job to its end. */
export function run<T>({ kernels, budget }: Scope, work: Work<T>): T {
  budget.check();
  let step = work.next();
  while (!step.done) {
    const { value } = step;
    budget.check(typeof value === 'number' ? value : 0);
    step = work.next(typeof value === 'number' ? 0 : perform(kernels, value));
  }
  return step.value;
}

/** Runs a job in a scope of its own. */
export function runAlone<T>(limits: Limits | Budget | undefined, job: (scope: Scope) => Work<T>): T {
  const scope = Scope.borrow(limits instanceof Budget ? limits : new Budget(limits));
  try {
    return run(scope, job(scope));
  } finally {
    scope.close();
  }
}

/** Half a frame, which leaves the other half for the step that crosses it. */
const SLICE_MS = 8;
/** About as long, for a clock that stands still. */
const SLICE_ROWS = 2_000_000;

/** Runs the jobs of one asynchronous call, and lets the event loop turn between slices of them. */
export class Pacer {
  #sliceStart = performance.now();
  #rows = 0;

  async run<T>({ kernels, budget }: Scope, work: Work<T>): Promise<T> {
    budget.check();
    let step = work.next();
    while (!step.done) {
      const { value } = step;
      const rows = typeof value === 'number' ? value : 0;
      this.#rows += rows;
      const elapsed = performance.now() - this.#sliceStart;
      if (elapsed >= SLICE_MS || (elapsed === 0 && this.#rows >= SLICE_ROWS)) {
        await nextTurn();
        this.#sliceStart = performance.now();
        this.#rows = 0;
      }
      budget.check(rows);
      step = work.next(typeof value === 'number' ? 0 : perform(kernels, value));
    }
    return step.value;
  }
}
