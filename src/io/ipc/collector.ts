import type { Table } from 'apache-arrow/table';
import type { Budget } from '../../base/budget.js';
import type { Scope } from '../../engine/scope.js';
import { Blocks, blockSizeOf } from '../../memory-table/blocks.js';
import type { Input } from '../../memory-table/input.js';
import { inScope, insert, prepare, type Terms } from '../../memory-table/insert.js';
import type { MemoryTable } from '../../memory-table/memory-table.js';

const WHAT = 'The table received';
/** A batch of more bytes than this takes too long to store in one step. */
const STEP_BYTES = 2 ** 23;

/** The one writer of a transfer: it checks and stores what is decoded, charged to the call's budget. */
export class Collector {
  readonly #budget: Budget;
  readonly #into: MemoryTable | undefined;
  readonly #terms: Terms;
  #blocks: Blocks | undefined;
  /** Holds the blocks' bytes, which are `#charged`. */
  readonly #stored: Scope;
  #charged = 0;

  constructor(scope: Scope, into?: MemoryTable) {
    const { budget } = scope;
    this.#budget = budget;
    this.#stored = scope.child();
    this.#into = into;
    const guard = (bytes: number): void => {
      budget.expect(bytes - this.#charged, WHAT);
      into?.expect(undefined, bytes);
    };
    const size = into?.blockSize ?? blockSizeOf({}, budget.maxMemory);
    this.#terms = { size, fixed: false, ownership: 'copy', guard };
  }

  add(input: Input): void {
    if (!this.#blocks) this.#into?.expect(input, 0);
    this.#blocks = inScope(this.#budget, (scope) => insert(scope, this.#blocks, input, this.#terms));
    this.#charge();
  }

  /** As {@link add}, but a large batch is stored a block at a time, with a yield where the event loop may turn. */
  *addInSteps(input: Input): Generator<undefined> {
    const bytes = input.blocks.flatMap(({ columns }) => columns).reduce((sum, data) => sum + data.byteLength, 0);
    if (bytes <= STEP_BYTES) return this.add(input);
    const [target, blocks] = inScope(this.#budget, (scope) => prepare(scope, this.#blocks, input, this.#terms));
    this.#blocks = target;
    for (const block of blocks) {
      for (let from = 0; from < block.rows; ) {
        from = inScope(this.#budget, (scope) => target.addSome(scope, block, from, 'copy'));
        target.commit();
        this.#into?.expect(undefined, target.byteLength);
        this.#charge();
        yield;
      }
    }
    target.release();
  }

  #charge(): void {
    this.#stored.close();
    this.#charged = this.#blocks?.heldBytes ?? 0;
    this.#stored.hold(this.#charged, WHAT);
  }

  /** Everything that has been added. */
  table(): Table {
    this.#blocks?.seal();
    return (this.#blocks ?? new Blocks([], undefined, this.#terms.size)).table();
  }

  /** Adds it all to the table that it is meant for, if there is one and the time has not run out. */
  commit(): void {
    this.#budget.check();
    if (this.#blocks) this.#into?.adopt(this.#blocks, this.#budget);
  }
}
