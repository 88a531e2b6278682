// One join as it was written: the right side is built, and the left streams through it.

import { inChunks } from '../../column/feed.js';
import type { Sink } from '../../column/frame.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import type { KeyHint } from '../../filter/scannable.js';
import { JoinOperator } from '../../join/join-operator.js';
import { checkUnique, mustBeUnique } from '../../join/match/equal/validate.js';
import { type JoinOptions, type KeyNames, keepsRight } from '../../join/options.js';
import { joinSideOf } from '../../join/side.js';
import { allowanceOf, type JoinInput, MemorySide, runOperator } from '../../join/spill/memory-side.js';
import { isSmall } from '../plan/arrange.js';
import { type Join, nodesOf, ORDERED_KINDS, outputsOf, sizeOf } from '../plan/nodes.js';
import type { Execution } from './execution.js';
import { keepBuildSide, keepRows } from './keep.js';

/** A side is worth reducing another by if its filters have left at most this share of it. */
export const SELECTIVE_SHARE = 1 / 2;
/** So is a left side that has at most this share of the right's rows. */
const SMALL_SHARE = 1 / 16;

/** The rows of `input` that have a partner in `side`. */
export function reducedBy(
  scope: Scope,
  input: JoinInput,
  side: MemorySide,
  names: KeyNames,
  nullsEqual?: boolean,
): JoinInput {
  return {
    fields: input.fields,
    feed: (sink) => side.join(scope, input, { names, options: { how: 'semi', nullsEqual } }, sink),
  };
}

/** Tells the sources of the left keys which values can have a partner in `side`. */
export function hintsFrom(run: Execution, side: MemorySide, { left, right }: KeyNames, nullsEqual = false): KeyHint[] {
  return left.map((id, i) => ({ field: run.catalog.field(id), values: side.frame.column(right[i]), nullsEqual }));
}

/** Whether the left's rows may be read before the right's, to find which right rows matter. */
function readsLeftFirst(run: Execution, { input, right, options }: Join): boolean {
  const indexed = right.kind === 'scan' && right.source.index;
  if (indexed || keepsRight(options) || mustBeUnique(options, 'right')) return false;
  // Nothing bounds the rows of a join.
  const bounded = nodesOf(input).every(({ kind }) => kind !== 'join' && kind !== 'innerJoins');
  return bounded && sizeOf(input) <= sizeOf(right) && isSmall(input, allowanceOf(run.scope, run.spill));
}

function* runEqualJoin(
  run: Execution,
  scope: Scope,
  plan: Join,
  options: JoinOptions,
  sink: Sink,
  hints: readonly KeyHint[],
): Work<void> {
  const { keys, input, right } = plan;
  const { how, nullsEqual, validate } = options;
  const dropsLeft = !validate && (how === 'inner' || how === 'semi' || how === 'right');
  const leftHints = validate || keepsRight(options) ? [] : hints;
  let rightHints = !validate && how === 'inner' ? hints : [];
  let left: JoinInput | undefined;
  let reduced: JoinInput | undefined;

  if (mustBeUnique(options, 'left') || readsLeftFirst(run, plan)) {
    const kept = new MemorySide(scope, yield* keepRows(run, scope, input, leftHints));
    left = { fields: kept.frame.fields, feed: (next) => inChunks(next)(scope, kept.frame) };
    if (mustBeUnique(options, 'left'))
      yield* checkUnique(
        scope,
        keys.left.map((id) => kept.frame.column(id)),
        'left',
        options,
      );
    else if (kept.rows === 0) return;
    else if (kept.rows <= Math.max(sizeOf(input) * SELECTIVE_SHARE, sizeOf(right) * SMALL_SHARE)) {
      const names = { left: keys.right, right: keys.left };
      rightHints = [...rightHints, ...hintsFrom(run, kept, names, nullsEqual)];
      reduced = reducedBy(scope, run.open(right, rightHints), kept, names, nullsEqual);
    }
  }
  const side = yield* keepBuildSide(run, scope, right, keys.right, options, rightHints, reduced);
  if (dropsLeft && side.rows === 0) return;
  const own = dropsLeft && side instanceof MemorySide ? hintsFrom(run, side, keys, nullsEqual) : [];
  yield* side.join(scope, left ?? run.open(input, [...leftHints, ...own]), { names: keys, options }, sink);
}

export function* runJoin(run: Execution, scope: Scope, plan: Join, sink: Sink, hints: readonly KeyHint[]): Work<void> {
  const options = { ...plan.options, coalesce: false, columns: [...outputsOf(plan)] };
  const kind = ORDERED_KINDS[plan.type];
  if (!kind) return yield* runEqualJoin(run, scope, plan, options, sink, hints);
  const right = joinSideOf(scope, yield* keepRows(run, scope, plan.right), plan.keys.right, 'the right table');
  const matcher = yield* kind.plan(plan.options).build(scope, right);
  yield* runOperator(
    scope,
    new JoinOperator(right, matcher, plan.keys.left, options),
    run.open(plan.input, hints),
    sink,
  );
}
