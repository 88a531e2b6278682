import type { Field } from 'apache-arrow/schema';
import { FrameBuffer } from '../column/concat.js';
import { Frame } from '../column/frame.js';
import type { Scope } from '../engine/scope.js';
import type { Work } from '../engine/work.js';
import { type Accumulator, type AggregateSpec, accumulatorOf } from './accumulators.js';
import { Grouper } from './grouper.js';

/** Groups the rows of one frame after another, and holds only the groups. */
export class Aggregator {
  readonly #keys: readonly Field[];
  readonly #grouper: Grouper | undefined;
  /** The keys of each group, from its first row. */
  readonly #keyValues: FrameBuffer;
  readonly #accumulators: readonly Accumulator[];

  constructor(scope: Scope, keys: readonly Field[], specs: readonly AggregateSpec[]) {
    this.#keys = keys;
    this.#grouper = keys.length > 0 ? new Grouper(scope, keys) : undefined;
    this.#keyValues = new FrameBuffer(scope, keys);
    this.#accumulators = specs.map((spec) => accumulatorOf(scope, spec));
  }

  /** Without keys there is always one group, even of no rows. */
  get groups(): number {
    return this.#grouper?.count ?? 1;
  }

  /** Adds a frame of one chunk or less, which is not empty. */
  *push(scratch: Scope, frame: Frame): Work<void> {
    const keys = frame.pick(this.#keys);
    const found = this.#grouper && (yield* this.#grouper.add(scratch, keys.columns, frame.numRows));
    if (found) yield* this.#keyValues.append(yield* keys.take(scratch, found.firsts));
    const ids = found?.ids ?? scratch.filled(frame.numRows * 4, 0);
    const inner = scratch.child();
    for (const accumulator of this.#accumulators) {
      yield* accumulator.add(inner, frame, ids, this.groups);
      inner.close();
      yield frame.numRows;
    }
  }

  /** A row for each group: its keys, and then its aggregates as `fields`. */
  *result(fields: readonly Field[]): Work<Frame> {
    const columns = [...(yield* this.#keyValues.frame()).columns];
    for (const [i, accumulator] of this.#accumulators.entries())
      columns.push(yield* accumulator.result(this.groups, fields[i]));
    return new Frame(columns, this.groups);
  }
}
