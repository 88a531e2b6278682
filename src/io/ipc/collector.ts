import type { Table } from 'apache-arrow/table';
import type { Budget } from '../../base/budget.js';
import { Blocks, blockSizeOf } from '../../memory-table/blocks.js';
import type { Input } from '../../memory-table/input.js';
import { inScope, insert, type Terms } from '../../memory-table/insert.js';
import type { MemoryTable } from '../../memory-table/memory-table.js';

const WHAT = 'The table received';

/** The one writer of a transfer: it checks and stores what is decoded, charged to the call's budget. */
export class Collector {
  readonly #budget: Budget;
  readonly #into: MemoryTable | undefined;
  readonly #terms: Terms;
  #blocks: Blocks | undefined;
  #charged = 0;

  constructor(budget: Budget, into?: MemoryTable) {
    this.#budget = budget;
    this.#into = into;
    const guard = (bytes: number): void => {
      budget.expect(bytes - this.#charged, WHAT);
      into?.expect(undefined, bytes);
    };
    const size = into?.blockSize ?? blockSizeOf({}, budget.maxMemory);
    this.#terms = { size, fixed: false, ownership: 'copy', guard };
  }

  add(input: Input): void {
    const budget = this.#budget;
    if (!this.#blocks) this.#into?.expect(input, 0);
    this.#blocks = inScope(budget, (scope) => insert(scope, this.#blocks, input, this.#terms));
    budget.release(this.#charged);
    this.#charged = this.#blocks?.heldBytes ?? 0;
    budget.reserve(this.#charged, WHAT);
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
