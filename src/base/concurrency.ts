/** Runs at most `limit` tasks at once, and starts the next in line as soon as any ends. */
export class ConcurrencyLimit {
  #free: number;
  readonly #line: (() => void)[] = [];
  #next = 0;

  constructor(limit: number) {
    this.#free = limit;
  }

  /** Runs `task` when its turn comes. */
  async run<T>(task: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#line.push(resolve));
    try {
      return await task();
    } finally {
      if (this.#next < this.#line.length) this.#line[this.#next++]();
      else [this.#free, this.#line.length, this.#next] = [this.#free + 1, 0, 0];
    }
  }
}
