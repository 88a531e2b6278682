// Aggregation within `maxMemory`. When the groups outgrow it, their partial results are partitioned by key and set
// aside, and the table starts again empty. At the end each partition is merged by itself, in the same way.

import type { Field } from 'apache-arrow/schema';
import { type Feed, inChunks } from '../column/feed.js';
import type { Sink } from '../column/frame.js';
import type { Scope } from '../engine/scope.js';
import type { Work } from '../engine/work.js';
import type { SpillArea } from '../spill/area.js';
import { Partitioning } from '../spill/partitioning.js';
import { Partitions } from '../spill/partitions.js';
import { type AggregateSpec, splitAggregates } from './accumulators.js';
import { Aggregator } from './aggregator.js';

/** The share of `maxMemory` that must stay free, beyond room for the table to double, or the groups are set aside. */
const FREE_SHARE = 1 / 4;
/** A table smaller than this share is never set aside, since that would free too little. */
const LEAST_SHARE = 1 / 32;
/** The share of `maxMemory` for partial results on their way to the store. */
const BUFFER_SHARE = 1 / 6;

/** Gives `sink` a row for each group of `input`: its keys, and then its aggregates. */
export function* groupBy(
  outer: Scope,
  input: Feed,
  keys: readonly Field[],
  specs: readonly AggregateSpec[],
  spill: SpillArea | undefined,
  sink: Sink,
): Work<void> {
  const { budget } = outer;
  const scope = outer.step();
  const home = scope.step();
  const [partialSpecs, merges] = splitAggregates(specs);
  const partials = partialSpecs.map(({ field }) => field);
  let aggregator = new Aggregator(home, keys, specs);
  let held = 0;
  let partitions: Partitions | undefined;

  function* setAside(area: SpillArea): Work<void> {
    partitions ??= new Partitions(
      scope,
      area,
      [...keys, ...partials],
      keys,
      new Partitioning(keys, true, budget.maxMemory * BUFFER_SHARE),
    );
    yield* aggregator.results(home, partials, partitions.add.bind(partitions));
    home.close();
    yield* partitions.writeAll();
    aggregator = new Aggregator(home, keys, specs);
    held = 0;
  }

  yield* input(
    inChunks(function* (scratch, frame) {
      const before = budget.held;
      const inner = scratch.child();
      yield* aggregator.push(inner, frame);
      inner.close();
      held += budget.held - before;
      if (!spill || aggregator.groups < 2 || held <= budget.maxMemory * LEAST_SHARE) return;
      const taken = Math.max(budget.held, spill.promised + held);
      if (taken + held * 1.5 > budget.maxMemory * (1 - FREE_SHARE)) yield* setAside(spill);
    }),
  );

  if (partitions && spill) {
    if (aggregator.groups > 0) yield* setAside(spill);
    for (const partition of partitions.all) {
      if (partition.rows > 0) yield* groupBy(scope, (next) => partition.read(scope, next), keys, merges, spill, sink);
      yield* partition.remove();
    }
  } else
    yield* aggregator.results(
      home,
      specs.map(({ field }) => field),
      sink,
    );
  scope.close();
}
