import { type Groups, groupRows } from '../arrow/groups.js';
import type { Ptr, Scope } from '../wasm/scope.js';
import type { Work } from '../wasm/work.js';
import { type Input, keySources } from './input.js';
import type { KeyTable } from './key-table.js';
import { indexKeys, lookUpKeys, type MatchOptions } from './match.js';
import { type JoinOptions, keepsRight } from './options.js';
import { leftPairing, unmatched } from './pairings.js';
import { createMarks, markIds, type Pairing } from './pairs.js';
import type { Plan } from './plan.js';
import type { Tracker } from './tracker.js';
import { checkUnique, mustBeUnique } from './validate.js';

/** A right side that is built once and probed many times: by a stream's batches, or through a JoinIndex. */
export class BuiltSide {
  /** Holds the table. A probe works in another scope of the same arena. */
  readonly scope: Scope;
  readonly input: Input;
  readonly #plan: Plan;
  readonly #table: KeyTable;
  readonly #groups: Groups | undefined;

  private constructor(scope: Scope, input: Input, plan: Plan, table: KeyTable, groups?: Groups) {
    this.scope = scope;
    this.input = input;
    this.#plan = plan;
    this.#table = table;
    this.#groups = groups;
  }

  static *build(scope: Scope, input: Input, options: MatchOptions, tracker: Tracker): Work<BuiltSide> {
    const table = yield* indexKeys(scope, keySources(scope, input), options, tracker);
    const groups = table.unique ? undefined : yield* groupRows(scope, table.ids, input.numRows, input.numRows);
    tracker.lap('build');
    return new BuiltSide(scope, input, tracker.plan, table, groups);
  }

  /** Begins one join. Returns the marks that a right or full join keeps of the ids it has met, and otherwise 0. */
  *begin(scope: Scope, options: JoinOptions, tracker: Tracker): Work<Ptr> {
    tracker.plan = this.#plan;
    if (mustBeUnique(options, 'right') && !this.#table.unique) {
      yield* checkUnique(scope, keySources(scope, this.input), 'right', options);
    }
    return keepsRight(options) ? yield* createMarks(scope, this.input.numRows) : 0;
  }

  *probe(scope: Scope, left: Input, marks: Ptr, options: JoinOptions, tracker: Tracker): Work<Pairing> {
    const ids = yield* lookUpKeys(scope, this.#table, keySources(scope, left), options.nullsEqual ?? false, tracker);
    if (marks) yield* markIds(ids, left.numRows, marks);
    tracker.lap('probe');
    return leftPairing(ids, left.numRows, this.#groups, options);
  }

  /** The right rows that no probe met. */
  unmatched(scope: Scope, marks: Ptr): Work<Pairing> {
    return unmatched(scope, 'right', this.#table.ids, this.input.numRows, marks);
  }
}
