// The queue in shared memory through which the calling thread hands kernel calls to the workers.
// It is a fixed set of slots, and each slot holds one call at a time:
//
//   EMPTY --post--> POSTED --claim, by any thread--> RUNNING --> DONE or FAILED --take--> EMPTY

export const EMPTY = 0;
export const POSTED = 1;
export const RUNNING = 2;
export const DONE = 3;
export const FAILED = 4;

/** The 32-bit words of a slot: four cache lines, so that slots share none. Its state is the first. */
const SLOT_WORDS = 64;
/** The doubles of a slot. The kernel's number is replaced by its result. */
const KERNEL = 1;
const COUNT = 2;
const ARGUMENTS = 3;
/** The words of the header, which takes the place of slot -1. */
const SIGNAL = 0;
const PAGES = 1;
const CLOSED = 2;

/**
 * How many times an idle worker polls for a task before it sleeps: about 1 ms of spinning. A worker that sleeps between
 * calls is often woken on the calling thread's own core, and one that never sleeps starves the garbage collector.
 */
const SPINS = 100_000;

/** A kernel, as any thread calls it. */
export type Kernel = (...args: number[]) => number;

/** What a worker needs to serve a queue. */
export interface Assignment {
  readonly modules: readonly WebAssembly.Module[];
  readonly memory: WebAssembly.Memory;
  readonly buffer: SharedArrayBuffer;
  /** A worker with nothing to do for this long exits. */
  readonly idleMs: number;
}

/** What a worker tells the pool. */
export type Report = 'ready' | 'gone';

export class TaskQueue {
  readonly slots: number;
  readonly #words: Int32Array;
  readonly #doubles: Float64Array;
  /** Every kernel of every module, in an order that is the same on all threads. */
  readonly #kernels: Kernel[];

  static allocate(slots: number): SharedArrayBuffer {
    return new SharedArrayBuffer((slots + 1) * SLOT_WORDS * 4);
  }

  /** `instances` holds the exports of this thread's instance of each module. */
  constructor(buffer: SharedArrayBuffer, instances: readonly object[]) {
    this.#words = new Int32Array(buffer);
    this.#doubles = new Float64Array(buffer);
    this.slots = this.#words.length / SLOT_WORDS - 1;
    this.#kernels = instances.flatMap((exports) => Object.values(exports));
  }

  state(slot: number): number {
    return Atomics.load(this.#words, (slot + 1) * SLOT_WORDS);
  }

  /** Moves a slot from one state to another, unless another thread has moved it first. */
  move(slot: number, from: number, to: number): boolean {
    return (
      this.state(slot) === from && Atomics.compareExchange(this.#words, (slot + 1) * SLOT_WORDS, from, to) === from
    );
  }

  /** Posts a call. `pages` is the size of the memory that it may touch. */
  post(slot: number, kernel: Kernel, args: readonly (number | boolean)[], pages: number): void {
    const base = ((slot + 1) * SLOT_WORDS) / 2;
    this.#doubles[base + KERNEL] = this.#kernels.indexOf(kernel);
    this.#doubles[base + COUNT] = args.length;
    this.#doubles.set(args as number[], base + ARGUMENTS);
    Atomics.store(this.#words, PAGES, pages);
    this.move(slot, EMPTY, POSTED);
    this.#wake();
  }

  /** Empties a slot that is DONE, and gives its result. */
  take(slot: number): number {
    this.move(slot, DONE, EMPTY);
    return this.#doubles[((slot + 1) * SLOT_WORDS) / 2 + KERNEL];
  }

  /** Claims a posted call, from slot `first` on, or gives -1. */
  claim(first: number): number {
    for (let i = 0; i < this.slots; i++) {
      const slot = (first + i) % this.slots;
      if (this.move(slot, POSTED, RUNNING)) return slot;
    }
    return -1;
  }

  /** Makes a claimed call. */
  perform(slot: number): void {
    const doubles = this.#doubles;
    const base = ((slot + 1) * SLOT_WORDS) / 2;
    const args = doubles.subarray(base + ARGUMENTS, base + ARGUMENTS + doubles[base + COUNT]);
    try {
      doubles[base + KERNEL] = this.#kernels[doubles[base + KERNEL]](...args);
      this.move(slot, RUNNING, DONE);
    } catch {
      this.move(slot, RUNNING, FAILED);
    }
  }

  /** Tells the workers to exit. */
  close(): void {
    Atomics.store(this.#words, CLOSED, 1);
    this.#wake();
  }

  /** A worker's life: makes calls until the queue closes or stays idle. */
  serve(memory: WebAssembly.Memory, idleMs: number): void {
    const words = this.#words;
    let [pages, last] = [0, 0];
    while (!Atomics.load(words, CLOSED)) {
      const signal = Atomics.load(words, SIGNAL);
      const slot = this.claim(last);
      if (slot >= 0) {
        // Growing by nothing makes this thread see what another has grown.
        if (pages < Atomics.load(words, PAGES)) pages = memory.grow(0);
        this.perform(slot);
        last = slot;
        continue;
      }
      for (let spin = 0; spin < SPINS && Atomics.load(words, SIGNAL) === signal; spin++);
      if (Atomics.wait(words, SIGNAL, signal, idleMs) === 'timed-out') return;
    }
  }

  #wake(): void {
    Atomics.add(this.#words, SIGNAL, 1);
    Atomics.notify(this.#words, SIGNAL);
  }
}

/** Runs in a worker. */
export function serve({ modules, memory, buffer, idleMs }: Assignment, report: (report: Report) => void): void {
  const instances = modules.map((module) => new WebAssembly.Instance(module, { env: { memory } }).exports);
  const queue = new TaskQueue(buffer, instances);
  report('ready');
  queue.serve(memory, idleMs);
  report('gone');
}
