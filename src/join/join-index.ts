import { fail } from '../base/errors.js';
import { LIMIT_RULES, type Limits } from '../base/limits.js';
import { checkOptions, NAMES } from '../base/options.js';
import type { TableLike } from '../column/table/table-like.js';
import { type JoinOptions, keyNames } from './options.js';
import { StoredIndex } from './stored-index.js';

const storedIndexes = new WeakMap<object, StoredIndex | undefined>();

/** A table with its keys already built, to stand on the right of any number of joins. It holds a copy of the rows. */
export class JoinIndex {
  /** The rows of the table. */
  readonly numRows: number;

  constructor(table: TableLike, options: { on: string | string[] } & Limits) {
    checkOptions('JoinIndex', options, { on: NAMES, ...LIMIT_RULES });
    const stored = new StoredIndex(table, keyNames(options).right, options);
    storedIndexes.set(this, stored);
    this.numRows = stored.numRows;
  }

  /** The bytes of WebAssembly memory that it holds; 0 once disposed. */
  get byteLength(): number {
    return storedIndexes.get(this)?.byteLength ?? 0;
  }

  /** Lets go of the memory, as the garbage collector would. Joins already under way finish; new ones are refused. */
  dispose(): void {
    storedIndexes.set(this, undefined);
  }

  /** The same as {@link dispose}, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** What a JoinIndex holds, or undefined for any other right side. */
export function storedIndexOf(right: TableLike | JoinIndex, options?: JoinOptions): StoredIndex | undefined {
  if (!storedIndexes.has(right)) return undefined;
  if (options?.build === 'left')
    fail('INVALID_ARGUMENT', 'A JoinIndex is already built on the right, so "build" cannot be "left".');
  return storedIndexes.get(right) ?? fail('INVALID_ARGUMENT', 'The JoinIndex has been disposed. Make a new one.');
}
