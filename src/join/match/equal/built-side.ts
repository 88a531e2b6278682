import type { FrameColumn } from '../../../column/frame-column.js';
import type { Groups } from '../../../column/group-rows.js';
import { groupRows } from '../../../column/group-rows.js';
import type { Ptr, Scope } from '../../../engine/scope.js';
import type { Work } from '../../../engine/work.js';
import type { JoinOptions } from '../../options.js';
import { keepsRight } from '../../options.js';
import type { Plan } from '../../plan.js';
import type { JoinSide } from '../../side.js';
import type { Tracker } from '../../tracker.js';
import type { RunIds } from '../id-matches.js';
import { countMatches } from '../id-matches.js';
import type { Matcher, Matches } from '../matches.js';
import type { MatchOptions } from './key-ids.js';
import { indexKeys, lookUpKeys } from './key-ids.js';
import { createMarks, markIds } from './marks.js';
import { leftRuns, unmatchedRuns } from './match-tables.js';
import type { KeyTable } from './single-table.js';
import { checkUnique, mustBeUnique } from './validate.js';
/** The keys of a right side, built once to be probed many times: by a stream's batches, or through a JoinIndex. */
export interface BuiltKeys {
  readonly plan: Plan;
  readonly table: KeyTable;
  /** The rows of each id, unless the keys are unique. */
  readonly groups: Groups | undefined;
}

export function* buildKeys(
  scope: Scope,
  keys: readonly FrameColumn[],
  options: MatchOptions,
  tracker: Tracker,
): Work<BuiltKeys> {
  const rows = keys[0].length;
  const table = yield* indexKeys(scope, keys, options, tracker);
  const groups = table.unique ? undefined : yield* groupRows(scope, table.ids, rows, rows);
  tracker.lap('build');
  return { plan: tracker.plan, table, groups };
}

/** One equality join against keys that are already built. */
export class EqualMatcher implements Matcher {
  readonly #built: BuiltKeys;
  readonly #rightRows: number;
  /** The ids that a right or full join has met so far, and otherwise 0. */
  readonly #marks: Ptr;
  readonly #options: JoinOptions;
  readonly #tracker: Tracker;

  private constructor(built: BuiltKeys, rightRows: number, marks: Ptr, options: JoinOptions, tracker: Tracker) {
    this.#built = built;
    this.#rightRows = rightRows;
    this.#marks = marks;
    this.#options = options;
    this.#tracker = tracker;
  }

  static *open(
    scope: Scope,
    right: JoinSide,
    built: BuiltKeys,
    options: JoinOptions,
    tracker: Tracker,
  ): Work<EqualMatcher> {
    const rows = right.frame.numRows;
    tracker.plan = built.plan;
    if (mustBeUnique(options, 'right') && !built.table.unique) yield* checkUnique(scope, right.keys, 'right', options);
    return new EqualMatcher(built, rows, keepsRight(options) ? yield* createMarks(scope, rows) : 0, options, tracker);
  }

  /** The runs of a batch of left rows. */
  *probe(scope: Scope, { frame, keys }: JoinSide): Work<RunIds> {
    const { table, groups } = this.#built;
    const ids = yield* lookUpKeys(scope, table, keys, this.#options.nullsEqual ?? false, this.#tracker);
    if (this.#marks) yield* markIds(ids, frame.numRows, this.#marks);
    this.#tracker.lap('probe');
    return leftRuns(ids, frame.numRows, groups, this.#options);
  }

  /** The right rows that no probe has met, in a right or full join. */
  missed(scope: Scope): Work<RunIds> {
    return unmatchedRuns(scope, 'right', this.#built.table.ids, this.#rightRows, this.#marks);
  }

  *match(scope: Scope, left: JoinSide, batchRows: number): Work<Matches> {
    return yield* countMatches(yield* this.probe(scope, left), batchRows);
  }

  *unmatched(scope: Scope, batchRows: number): Work<Matches> {
    return yield* countMatches(yield* this.missed(scope), batchRows);
  }
}
