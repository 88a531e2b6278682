// What sending and receiving have in common.
import { nextTurn } from '#platform';
import { LIMIT_RULES, type Limits } from '../../base/limits.js';
import { AMOUNT, CALLBACK, type Rules } from '../../base/options.js';

/** What one end of a transfer did. */
export interface TransferStats {
  /** Record batches on the wire. */
  blocks: number;
  /** Rows in all the blocks. */
  rows: number;
  /** Bytes on the wire. */
  bytes: number;
  /** Milliseconds spent waiting for the source or the reader, and spent working. */
  ms: { wait: number; work: number };
}

/** The options of both ends of a transfer. */
export interface TransferOptions extends Limits {
  /** The most milliseconds that any one wait may take. */
  idleTimeout?: number;
  /** Called once, when the end marker is reached. */
  onStats?: (stats: TransferStats) => void;
}

/** The rules for {@link TransferOptions}. */
export const TRANSFER_RULES: Rules = { idleTimeout: AMOUNT, onStats: CALLBACK, ...LIMIT_RULES };

/** The event loop turns after this many bytes, a few milliseconds' worth. Each step counts as some more. */
const [TURN_BYTES, STEP_BYTES] = [2 ** 23, 2 ** 12];

/** Splits a transfer's time into waiting and working, and keeps it from holding the event loop. */
export class Meter {
  readonly #start = performance.now();
  #work = 0;
  #bytesAtTurn = 0;
  #steps = 0;

  /** Counts the time that `job` takes as work. */
  work<T>(job: () => T): T {
    const start = performance.now();
    try {
      return job();
    } finally {
      this.#work += performance.now() - start;
    }
  }

  /** The same for each step of `steps`, but not for what is done between them. */
  *each<T>(steps: Iterator<T>): Generator<T> {
    for (let step = this.work(() => steps.next()); !step.done; step = this.work(() => steps.next())) yield step.value;
  }

  /** A turn of the event loop, if one is due. A source that is always ready would otherwise hide an abort. */
  turn(bytes: number): Promise<void> | undefined {
    if (bytes - this.#bytesAtTurn + ++this.#steps * STEP_BYTES < TURN_BYTES) return undefined;
    [this.#bytesAtTurn, this.#steps] = [bytes, 0];
    return nextTurn();
  }

  stats(blocks: number, rows: number, bytes: number): TransferStats {
    const wait = Math.max(0, performance.now() - this.#start - this.#work);
    return { blocks, rows, bytes, ms: { wait, work: this.#work } };
  }
}
