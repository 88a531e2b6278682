import type { TableLike } from '../arrow/input.js';
import { readSource } from '../arrow/source.js';
import { Budget } from '../limits.js';
import { checkOptions, type Rules } from '../options.js';
import { Scope } from '../wasm/scope.js';
import { run, type Work } from '../wasm/work.js';
import type { BuiltSide } from './built-side.js';
import { checkKeyTypes, type Input, keySources, openInput } from './input.js';
import { builtSideOf, type JoinIndex } from './join-index.js';
import { type JoinOptions, type KeyNames, keyNames } from './options.js';
import { pairTables } from './pairings.js';
import type { Pairing } from './pairs.js';
import { Tracker } from './tracker.js';
import { checkUnique, mustBeUnique } from './validate.js';

/** One call of any join function: its checked arguments, its limits, and the steps that they all share. */
export class JoinCall {
  readonly options: JoinOptions;
  readonly budget: Budget;
  readonly tracker: Tracker;
  readonly names: KeyNames;
  /** What the right side holds, if it is a JoinIndex. */
  readonly built: BuiltSide | undefined;
  readonly #right: TableLike | JoinIndex;

  constructor(name: string, right: TableLike | JoinIndex, options: JoinOptions, rules: Rules, tracker = new Tracker()) {
    checkOptions(name, options, rules);
    this.options = { ...options };
    this.budget = new Budget(options);
    this.tracker = tracker;
    this.built = builtSideOf(right, options);
    this.names = keyNames(
      options,
      this.built?.input.keys.map((key) => key.name),
    );
    this.#right = right;
  }

  /** A scope in the JoinIndex's arena, or else in a borrowed one. */
  openScope(): Scope {
    return this.built ? new Scope(this.built.scope.arena, this.budget) : Scope.borrow(this.budget);
  }

  /** Runs a job to its end, in a scope of its own. */
  run<T>(job: (scope: Scope) => Work<T>): T {
    const scope = this.openScope();
    try {
      return run(scope, job(scope));
    } finally {
      scope.close();
    }
  }

  *readRight(scope: Scope): Work<Input> {
    return (
      this.built?.input ??
      openInput(scope, yield* readSource(scope, this.#right as TableLike), this.names.right, 'the right table')
    );
  }

  /** Reads both sides, and checks their keys against each other. */
  *readInputs(scope: Scope, table: TableLike): Work<[left: Input, right: Input]> {
    const left = openInput(scope, yield* readSource(scope, table), this.names.left, 'the left table');
    const right = yield* this.readRight(scope);
    checkKeyTypes(left, right);
    this.tracker.inputRows = left.numRows + (this.built ? 0 : right.numRows);
    this.tracker.lap();
    return [left, right];
  }

  /** Matches the two sides. The output is that of each pairing in turn. */
  *pair(scope: Scope, left: Input, right: Input, options = this.options, byPlace?: () => boolean): Work<Pairing[]> {
    const { built, tracker } = this;
    if (!built) return yield* pairTables(scope, left, right, options, tracker, byPlace);
    if (mustBeUnique(options, 'left')) yield* checkUnique(scope, keySources(scope, left), 'left', options);
    const marks = yield* built.begin(scope, options, tracker);
    const pairing = yield* built.probe(scope, left, marks, options, tracker);
    return marks ? [pairing, yield* built.unmatched(scope, marks)] : [pairing];
  }

  /** Ends the gather, and gives the caller its stats. */
  report(scope: Scope, leftRows: number, rightRows: number, outputRows: number): void {
    const { tracker } = this;
    tracker.lap('gather');
    tracker.finish();
    this.options.onStats?.({
      build: tracker.build,
      ...tracker.plan,
      threads: scope.crew?.threads ?? 1,
      leftRows,
      rightRows,
      outputRows,
      peakMemory: this.budget.peak,
      ms: tracker.ms,
    });
  }
}
