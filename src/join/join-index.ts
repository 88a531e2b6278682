import type { TableLike } from '../arrow/input.js';
import { readSource } from '../arrow/source.js';
import { fail } from '../errors.js';
import { Budget, LIMIT_RULES, type Limits } from '../limits.js';
import { checkOptions, NAMES } from '../options.js';
import { Arena } from '../wasm/arena.js';
import { Scope } from '../wasm/scope.js';
import { run, type Work } from '../wasm/work.js';
import { BuiltSide } from './built-side.js';
import { openInput } from './input.js';
import { type JoinOptions, keyNames } from './options.js';
import { Tracker } from './tracker.js';

const builtSides = new WeakMap<object, BuiltSide | undefined>();

function* buildIndex(scope: Scope, table: TableLike, names: readonly string[]): Work<BuiltSide> {
  const input = openInput(scope, yield* readSource(scope, table), names, 'the indexed table');
  // Null keys go in, since each join decides for itself whether they match.
  const built = yield* BuiltSide.build(scope, input, { nullsEqual: true }, new Tracker());
  for (const column of input.columns) yield* column.detach();
  return built;
}

/** A table with its keys already built, to stand on the right of any number of joins. It holds a copy of the rows. */
export class JoinIndex {
  /** The rows of the table. */
  readonly numRows: number;

  constructor(table: TableLike, options: { on: string | string[] } & Limits) {
    checkOptions('JoinIndex', options, { on: NAMES, ...LIMIT_RULES });
    const scope = new Scope(new Arena(), new Budget(options));
    const built = run(scope, buildIndex(scope, table, keyNames(options).right));
    builtSides.set(this, built);
    this.numRows = built.input.numRows;
  }

  /** The bytes of WebAssembly memory that it holds; 0 once disposed. */
  get byteLength(): number {
    return builtSides.get(this)?.scope.budget.held ?? 0;
  }

  /** Lets go of the memory, as the garbage collector would. Joins already under way finish; new ones are refused. */
  dispose(): void {
    builtSides.set(this, undefined);
  }

  /** The same as {@link dispose}, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** What a JoinIndex holds, or undefined for any other right side. */
export function builtSideOf(right: TableLike | JoinIndex, options?: JoinOptions): BuiltSide | undefined {
  if (!builtSides.has(right)) return undefined;
  if (options?.build === 'left')
    fail('INVALID_ARGUMENT', 'A JoinIndex is already built on the right, so "build" cannot be "left".');
  return builtSides.get(right) ?? fail('INVALID_ARGUMENT', 'The JoinIndex has been disposed. Make a new one.');
}
