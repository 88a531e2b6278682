// Several inner joins, in an order chosen from their real sizes.
//
//   1. Every input but the first is built, smallest first. Each is reduced on the way by those before it that have lost
//      many rows, so a filter on a small table reaches the large ones.
//   2. The first input then streams through them, beginning with those that will drop the most rows.

import type { Sink } from '../../column/frame.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import type { KeyHint } from '../../filter/scannable.js';
import type { KeyNames } from '../../join/options.js';
import type { SpilledSide } from '../../join/spill/hybrid-join.js';
import { type JoinInput, MemorySide } from '../../join/spill/memory-side.js';
import { type InnerJoins, outputsOf, type Plan, sizeOf } from '../plan/nodes.js';
import type { Execution } from './execution.js';
import { hintsFrom, reducedBy, SELECTIVE_SHARE } from './join.js';
import { keepBuildSide } from './keep.js';

/** One input that has been built. */
interface Built {
  readonly ids: readonly string[];
  readonly side: MemorySide | SpilledSide;
  /** The share of its source's rows that it has kept. */
  readonly share: number;
  /** The keys that it is partitioned by if it has spilled. */
  readonly partitionKeys: readonly string[];
}

/** The pairs of keys that make every column of a class on one side equal to every one on the other. */
function keysBetween(
  classes: InnerJoins['classes'],
  leftIds: readonly string[],
  rightIds: readonly string[],
): KeyNames {
  const pairs = classes.flatMap((members) => {
    const [left, right] = [leftIds, rightIds].map((ids) => members.filter((id) => ids.includes(id)));
    if (left.length === 0 || right.length === 0) return [];
    return [...right.map((id) => [left[0], id]), ...left.slice(1).map((id) => [id, right[0]])];
  });
  return { left: pairs.map(([id]) => id), right: pairs.map(([, id]) => id) };
}

/** For each input, keys that it is sure to be joined on: those that first connect it to the streamed input. */
function connectingKeys({ inputs, classes }: InnerJoins): Map<Plan, readonly string[]> {
  const keys = new Map<Plan, readonly string[]>([[inputs[0], []]]);
  // The loop also visits the entries that it adds.
  for (const [reached] of keys) {
    for (const input of inputs) {
      const { right } = keysBetween(classes, outputsOf(reached), outputsOf(input));
      if (right.length > 0 && !keys.has(input)) keys.set(input, [...new Set(right)]);
    }
  }
  return keys;
}

/** The sides in memory that are worth reducing an input by, the most selective first, with at most one for each key. */
function reducersOf(
  classes: InnerJoins['classes'],
  ids: readonly string[],
  built: readonly Built[],
): { side: MemorySide; names: KeyNames }[] {
  const covered = new Set<string>();
  return [...built]
    .sort((a, b) => a.share - b.share)
    .flatMap(({ ids: theirs, side, share }) => {
      const names = keysBetween(classes, ids, theirs);
      if (share > SELECTIVE_SHARE || !(side instanceof MemorySide) || names.left.every((id) => covered.has(id)))
        return [];
      for (const id of names.left) covered.add(id);
      return [{ side, names }];
    });
}

/** The side to join next: the one expected to leave the fewest rows. Those that have spilled come last. */
function* chooseNext(classes: InnerJoins['classes'], ids: readonly string[], waiting: readonly Built[]): Work<Built> {
  const candidates = waiting.flatMap((built) => {
    const { right } = keysBetween(classes, ids, built.ids);
    const reachable =
      built.side instanceof MemorySide ? right.length > 0 : built.partitionKeys.every((id) => right.includes(id));
    return reachable ? [{ built, right }] : [];
  });
  let [best, least] = [candidates[0].built, Infinity];
  for (const { built, right } of candidates.length > 1 ? candidates : []) {
    const growth = built.side instanceof MemorySide ? built.share * (yield* built.side.mostMatches(right)) : Infinity;
    if (growth < least) [best, least] = [built, growth];
  }
  return best;
}

export function* runInnerJoins(
  run: Execution,
  scope: Scope,
  plan: InnerJoins,
  sink: Sink,
  hints: readonly KeyHint[],
): Work<void> {
  const { classes } = plan;
  const [streamed, ...others] = plan.inputs;
  const connecting = connectingKeys(plan);
  const hintsFor = (ids: readonly string[], built: readonly Built[]): KeyHint[] => [
    ...hints,
    ...built.flatMap(({ side, ids: theirs }) =>
      side instanceof MemorySide ? hintsFrom(run, side, keysBetween(classes, ids, theirs)) : [],
    ),
  ];

  let waiting: Built[] = [];
  for (const input of others) {
    const ids = outputsOf(input);
    const own = hintsFor(ids, waiting);
    let reduced: JoinInput | undefined;
    for (const { side, names } of reducersOf(classes, ids, waiting))
      reduced = reducedBy(scope, reduced ?? run.open(input, own), side, names);
    const partitionKeys = connecting.get(input) as string[];
    const side = yield* keepBuildSide(run, scope, input, partitionKeys, {}, own, reduced);
    if (side.rows === 0) return;
    waiting.push({ ids, side, share: sizeOf(input) < Infinity ? side.rows / sizeOf(input) : 1, partitionKeys });
  }

  let left = run.open(streamed, hintsFor(outputsOf(streamed), waiting));
  /** The keys that have yet to be compared. Once two are known to be equal, one stands for both. */
  let keyIds = outputsOf(streamed);
  while (waiting.length > 0) {
    const next = yield* chooseNext(classes, keyIds, waiting);
    const names = keysBetween(classes, keyIds, next.ids);
    waiting = waiting.filter((built) => built !== next);
    const both = [...keyIds, ...next.ids];
    keyIds = classes.flatMap((members) => {
      if (!waiting.some(({ ids }) => ids.some((id) => members.includes(id)))) return [];
      const present = members.filter((id) => both.includes(id));
      return present.some((id) => names.left.includes(id))
        ? present.filter((id) => names.left.includes(id)).slice(0, 1)
        : present;
    });
    const columns = [...left.fields.map(({ name }) => name), ...next.ids].filter(
      (id) => keyIds.includes(id) || outputsOf(plan).includes(id),
    );
    const input = left;
    left = {
      fields: run.fieldsOf(columns),
      feed: (to) => next.side.join(scope, input, { names, options: { coalesce: false, columns } }, to),
    };
  }
  yield* left.feed(sink);
}
