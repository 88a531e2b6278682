// The board on which the calling thread posts kernel calls for the pool. Each lane holds one call at a time.
//
//   EMPTY --post--> POSTED --claim, by any thread--> RUNNING --> DONE or FAILED --take--> EMPTY

export const EMPTY = 0;
export const POSTED = 1;
export const RUNNING = 2;
export const DONE = 3;
export const FAILED = 4;

/** The 32-bit words of a lane: four cache lines, so that lanes share none. Its state is the first. */
const LANE_WORDS = 64;
/** The doubles of a lane. The kernel's number is replaced by its result. */
const KERNEL = 1;
const COUNT = 2;
const ARGUMENTS = 3;
/** The words of the header, which takes the place of lane -1. */
const SIGNAL = 0;
const PAGES = 1;
const CLOSED = 2;

/**
 * Looks at the board before a worker sleeps, which take about a millisecond. One that sleeps between calls is often
 * woken on the calling thread's own core, and one that never sleeps keeps the garbage collector's helpers from theirs.
 */
const SPINS = 100_000;

type Kernel = (...args: number[]) => number;

/** What a worker needs to serve a board. */
export interface Assignment {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  readonly buffer: SharedArrayBuffer;
  /** A worker with nothing to do for this long exits. */
  readonly idleMs: number;
}

/** What a worker tells the pool. */
export type Report = 'ready' | 'gone';

export class Board {
  readonly lanes: number;
  readonly #words: Int32Array;
  readonly #doubles: Float64Array;
  readonly #names: string[];
  readonly #kernels: Kernel[];

  static allocate(lanes: number): SharedArrayBuffer {
    return new SharedArrayBuffer((lanes + 1) * LANE_WORDS * 4);
  }

  /** `exports` is this thread's instance of the kernels. */
  constructor(buffer: SharedArrayBuffer, exports: object) {
    this.#words = new Int32Array(buffer);
    this.#doubles = new Float64Array(buffer);
    this.lanes = this.#words.length / LANE_WORDS - 1;
    this.#names = Object.keys(exports);
    this.#kernels = Object.values(exports);
  }

  state(lane: number): number {
    return Atomics.load(this.#words, (lane + 1) * LANE_WORDS);
  }

  /** Moves a lane from one state to another, unless another thread has moved it first. */
  move(lane: number, from: number, to: number): boolean {
    return (
      this.state(lane) === from && Atomics.compareExchange(this.#words, (lane + 1) * LANE_WORDS, from, to) === from
    );
  }

  /** Posts a call. `pages` is the size of the memory that it may touch. */
  post(lane: number, kernel: string, args: readonly (number | boolean)[], pages: number): void {
    const base = ((lane + 1) * LANE_WORDS) / 2;
    this.#doubles[base + KERNEL] = this.#names.indexOf(kernel);
    this.#doubles[base + COUNT] = args.length;
    this.#doubles.set(args as number[], base + ARGUMENTS);
    Atomics.store(this.#words, PAGES, pages);
    this.move(lane, EMPTY, POSTED);
    this.#wake();
  }

  /** Empties a lane that is DONE, and gives its result. */
  take(lane: number): number {
    this.move(lane, DONE, EMPTY);
    return this.#doubles[((lane + 1) * LANE_WORDS) / 2 + KERNEL];
  }

  /** Claims a posted call, from lane `first` on, or gives -1. */
  claim(first: number): number {
    for (let i = 0; i < this.lanes; i++) {
      const lane = (first + i) % this.lanes;
      if (this.move(lane, POSTED, RUNNING)) return lane;
    }
    return -1;
  }

  /** Makes a claimed call. */
  perform(lane: number): void {
    const doubles = this.#doubles;
    const base = ((lane + 1) * LANE_WORDS) / 2;
    const args = doubles.subarray(base + ARGUMENTS, base + ARGUMENTS + doubles[base + COUNT]);
    try {
      doubles[base + KERNEL] = this.#kernels[doubles[base + KERNEL]](...args);
      this.move(lane, RUNNING, DONE);
    } catch {
      this.move(lane, RUNNING, FAILED);
    }
  }

  /** Tells the workers to exit. */
  close(): void {
    Atomics.store(this.#words, CLOSED, 1);
    this.#wake();
  }

  /** A worker's life: makes calls until the board closes or stays idle. */
  serve(memory: WebAssembly.Memory, idleMs: number): void {
    const words = this.#words;
    let [pages, last] = [0, 0];
    while (!Atomics.load(words, CLOSED)) {
      const signal = Atomics.load(words, SIGNAL);
      const lane = this.claim(last);
      if (lane >= 0) {
        // Growing by nothing makes this thread see what another has grown.
        if (pages < Atomics.load(words, PAGES)) pages = memory.grow(0);
        this.perform(lane);
        last = lane;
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
export function serve({ module, memory, buffer, idleMs }: Assignment, report: (report: Report) => void): void {
  const board = new Board(buffer, new WebAssembly.Instance(module, { env: { memory } }).exports);
  report('ready');
  board.serve(memory, idleMs);
  report('gone');
}
