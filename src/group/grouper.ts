// Gives every row the id of its group. Ids count up from 0, in the order that keys are first seen.
//
// A direct table is several times quicker than a hash table, but needs a slot for every combination of the keys' ranges.
// A key with few values in a wide range (prices, whole days as instants, floats) is therefore numbered by itself first.

import type { Field } from 'apache-arrow/schema';
import { EMPTY_RANGE, type FrameColumn } from '../column/frame-column.js';
import type { Scope } from '../engine/scope.js';
import type { Work } from '../engine/work.js';
import type { KeyField } from '../keys/encode.js';
import { KeyFields } from './key-fields.js';
import { DIRECT_SLOTS, type GroupIds, KeyNumbers, noteRange } from './key-numbers.js';

/** A first chunk shorter than this says too little about its keys. */
const SAMPLED_ROWS = 2 ** 12;
/** A field is numbered first if it has this many rows, and this many places in its range, for each of its values. */
const ROWS_PER_VALUE = 16;
const PLACES_PER_VALUE = 4;

/** For each field, what numbers it by itself, if that would bring a direct table within reach. */
function* chooseSparse(
  home: Scope,
  scratch: Scope,
  fields: readonly KeyField[],
  rows: number,
): Work<(KeyNumbers | undefined)[]> {
  if (rows < SAMPLED_ROWS) return [];
  const spans = fields.map((field) => noteRange(scratch, field, rows, scratch.copyOf(EMPTY_RANGE)));
  const fit = (): boolean => spans.reduce((slots, span) => slots * span, 1) <= DIRECT_SLOTS;
  if (fit() || fields.filter(({ width }) => width > 1).length < 2) return [];
  const chosen: (KeyNumbers | undefined)[] = [];
  for (const [i, field] of fields.entries()) {
    const trial = scratch.child();
    const values = (yield* new KeyNumbers(trial).add(trial, [field], rows)).firsts.rows;
    trial.close();
    if (values * ROWS_PER_VALUE > rows || values * PLACES_PER_VALUE > spans[i]) continue;
    chosen[i] = new KeyNumbers(home);
    spans[i] = values;
  }
  return fit() ? chosen : [];
}

export class Grouper {
  readonly #scope: Scope;
  readonly #reader: KeyFields;
  readonly #numbers: KeyNumbers;
  #sparse: readonly (KeyNumbers | undefined)[] | undefined;

  constructor(scope: Scope, fields: readonly Field[]) {
    this.#scope = scope;
    this.#reader = new KeyFields(scope, fields);
    this.#numbers = new KeyNumbers(scope);
  }

  get count(): number {
    return this.#numbers.count;
  }

  /** Numbers one chunk of rows, of which there is at least one. The result lives in `scratch`. */
  *add(scratch: Scope, columns: readonly FrameColumn[], rows: number): Work<GroupIds> {
    const fields = yield* this.#reader.read(scratch, columns);
    this.#sparse ??= yield* chooseSparse(this.#scope, scratch, fields, rows);
    for (const [i, numbers] of this.#sparse.entries()) {
      if (numbers) fields[i] = { values: (yield* numbers.add(scratch, [fields[i]], rows)).ids, width: 4, signed: true };
    }
    return yield* this.#numbers.add(scratch, fields, rows);
  }
}
