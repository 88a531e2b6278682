// Numbers keys that are fields of fixed width. Numbers count up from 0, in the order that keys are first seen.
//
// While the fields are integers in small enough ranges, they are the digits of one ordinal, which indexes a table
// directly. When a chunk falls outside the ranges, the table is rebuilt for wider ones. While it would be too large for
// so few keys, a hash table stands in. At each change the keys seen so far go in again in order, and keep their numbers.

import { queryModule } from '#kernels/query';
import { MAX_ROWS } from '../base/limits.js';
import { EMPTY_RANGE } from '../column/frame-column.js';
import type { Indices } from '../column/take.js';
import { allocFilled } from '../engine/fill.js';
import { at, type Ptr, type Scope } from '../engine/scope.js';
import { taskIn, type Work } from '../engine/work.js';
import { type KeyField, packRecords } from '../keys/encode.js';
import { KeySet, type Numbering } from './key-set.js';

/** A direct table may have this many slots from the start, and then this many for each group (bench/suites/queries.js). */
export const DIRECT_SLOTS = 2 ** 21;
const DIRECT_SLOTS_PER_GROUP = 32;
/** The share of `maxMemory` that a direct table may take. */
const DIRECT_SHARE = 1 / 16;
/** The keys renumbered between two checks of the limits. */
const STEP_ROWS = 2 ** 13;

/** The ids of one chunk, and the rows in it that began new groups. */
export interface GroupIds {
  readonly ids: Ptr;
  readonly firsts: Indices;
}

/** One field's place in an ordinal. */
interface Digit {
  /** The least and greatest values seen, as two i64. */
  readonly seen: Ptr;
  /** The same for the values that the table has room for, of which there are `span`. */
  readonly covered: Ptr;
  span: number;
  /** The field's value in each group. */
  values: Ptr;
}

export class KeyNumbers {
  count = 0;
  /** Owns the one table in use. */
  readonly #tableScope: Scope;
  readonly #digitScope: Scope;
  /** Undefined before the first chunk, and empty once a direct table is out of reach for good. */
  #digits: Digit[] | undefined;
  #direct: Ptr = 0;
  #hashed: KeySet | undefined;

  constructor(scope: Scope) {
    this.#tableScope = scope.child();
    this.#digitScope = scope.child();
  }

  /** Numbers one chunk of rows, of which there is at least one. The result lives in `scratch`. */
  *add(scratch: Scope, fields: readonly KeyField[], rows: number): Work<GroupIds> {
    if (this.#digits?.length !== 0) yield* this.#prepare(fields, rows);
    const known = this.count;
    const out = { ids: scratch.alloc(rows * 4), firsts: scratch.alloc(rows * 4) };
    yield* this.#number(scratch, fields, rows, out);
    const added = this.count - known;
    for (const [i, digit] of added > 0 ? (this.#digits as Digit[]).entries() : []) {
      const { values, width } = fields[i];
      digit.values = this.#digitScope.grow(digit.values, this.count * width);
      scratch.kernels.takeValues(values, width, out.firsts, added, false, at(digit.values, known, width));
    }
    yield rows;
    return { ids: out.ids, firsts: { ptr: out.firsts, rows: added, padded: false } };
  }

  *#number(scratch: Scope, fields: readonly KeyField[], rows: number, out: Numbering): Work<void> {
    if (this.#hashed) {
      yield* this.#hashed.add(scratch, packRecords(scratch, fields, rows, recordWidth(fields)), 0, rows, out);
      this.count = this.#hashed.count;
      return;
    }
    const ordinals = scratch.alloc(rows * 4);
    let soFar = 0;
    for (const [i, { covered, span }] of (this.#digits as Digit[]).entries()) {
      if (span === 1) continue;
      const { values, width, signed } = fields[i];
      scratch.kernels.addDigit(values, width, signed, rows, covered, span, soFar, ordinals);
      soFar = ordinals;
    }
    if (!soFar) scratch.fill(ordinals, rows * 4, 0);
    this.count = yield taskIn(
      queryModule,
      'internOrdinals',
      this.#direct,
      this.count,
      ordinals,
      rows,
      out.ids,
      out.firsts,
    );
  }

  /** Sees that the table in use is the right kind, and has a place for every key of this chunk. */
  *#prepare(fields: readonly KeyField[], rows: number): Work<void> {
    const scope = this.#digitScope;
    this.#digits ??= fields.map(() => ({
      seen: scope.copyOf(EMPTY_RANGE),
      covered: scope.alloc(16),
      span: 0,
      values: 0,
    }));
    const digits = this.#digits;
    const widened = digits.filter((digit, i) => widenDigit(scope, digit, fields[i], rows)).length > 0;
    if (this.#direct && !widened) return;
    const slots = digits.reduce((product, { span }) => product * span, 1);
    const reachable = slots * 4 <= scope.budget.maxMemory * DIRECT_SHARE && slots <= MAX_ROWS;
    // Clearing a table is not worth it for a few rows.
    const most = Math.max(
      Math.min(DIRECT_SLOTS, rows * DIRECT_SLOTS_PER_GROUP * 2),
      this.count * DIRECT_SLOTS_PER_GROUP,
    );
    const direct = reachable && slots <= most;
    if (direct || !this.#hashed) yield* this.#rebuild(fields, direct ? slots : 0);
    if (reachable) return;
    this.#digits = [];
    scope.close();
  }

  /** Moves the keys to a direct table of `slots`, or to a hash table if that is 0. */
  *#rebuild(fields: readonly KeyField[], slots: number): Work<void> {
    const scope = this.#tableScope;
    const known = this.count;
    scope.close();
    this.#direct = slots && (yield* allocFilled(scope, slots * 4, 0xff));
    this.#hashed = slots ? undefined : new KeySet(scope, recordWidth(fields));
    this.count = 0;
    const scratch = scope.child();
    for (let start = 0; start < known; start += STEP_ROWS) {
      const count = Math.min(STEP_ROWS, known - start);
      const kept = fields.map(({ width, signed }, i) => ({
        values: at((this.#digits as Digit[])[i].values, start, width),
        width,
        signed,
      }));
      yield* this.#number(scratch, kept, count, { ids: scratch.alloc(count * 4), firsts: scratch.alloc(count * 4) });
      scratch.close();
    }
  }
}

/** Widens the pair at `range` to hold a chunk's values of one field, and gives how many values it then spans. */
export function noteRange(
  scope: Scope,
  { values, width, signed, uniform }: KeyField,
  rows: number,
  range: Ptr,
): number {
  return width > 8 ? Infinity : scope.kernels.widenRange(values, width, signed, uniform ? 1 : rows, 0, range) + 1;
}

/** Gives a digit room for a chunk's values, and says whether it lacked any. */
function widenDigit(scope: Scope, digit: Digit, field: KeyField, rows: number): boolean {
  const span = noteRange(scope, field, rows, digit.seen);
  const [[least, greatest], room] = [digit.seen, digit.covered].map(
    (ptr) => new BigInt64Array(scope.arena.buffer, ptr, 2),
  );
  const [fell, rose] = [least < room[0], greatest > room[1]];
  if (digit.span > 0 && !fell && !rose) return false;
  // A range that has moved once will move again, as sorted keys do, so it gets as much room again on that side.
  const spare = digit.span === 0 || span === 2 ? 0n : greatest - least;
  const [low, high] = [fell || !spare ? least - spare : room[0], rose || !spare ? greatest + spare : room[1]];
  room.set([low, high]);
  digit.span = span < Infinity && room[0] === low && room[1] === high ? Number(high - low) + 1 : Infinity;
  return true;
}

function recordWidth(fields: readonly KeyField[]): number {
  return Math.max(8, Math.ceil(fields.reduce((bytes, { width }) => bytes + width, 0) / 8) * 8);
}
