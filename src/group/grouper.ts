// Gives every row the id of its group. Ids count up from 0, in the order that keys are first seen.
//
// While the keys are integers in small enough ranges, they are the digits of one ordinal, and the ordinal indexes a
// table directly. When a chunk falls outside the ranges, the table is rebuilt for wider ones, or replaced for good by a
// hash table. Either way the keys seen so far are numbered again in order, so they keep their ids.

import type { Field } from 'apache-arrow/schema';
import { queryModule } from '#kernels/query';
import { MAX_ROWS } from '../base/limits.js';
import type { FrameColumn } from '../column/frame-column.js';
import { EMPTY_RANGE } from '../column/frame-column.js';
import type { Indices } from '../column/take.js';
import { allocFilled } from '../engine/fill.js';
import { at, type Ptr, type Scope } from '../engine/scope.js';
import { taskIn, type Work } from '../engine/work.js';
import { type KeyField, packRecords } from '../keys/encode.js';
import { KeyFields } from './key-fields.js';
import { KeySet, type Numbering } from './key-set.js';

/** A direct table may have this many slots from the start, and then this many for each group (bench/suites/queries.js). */
const DIRECT_SLOTS = 2 ** 21;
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

export class Grouper {
  count = 0;
  readonly #scope: Scope;
  readonly #reader: KeyFields;
  /** Owns the direct table and its digits, until the hash table takes over. */
  readonly #directScope: Scope;
  #digits: Digit[] | undefined;
  #direct: Ptr = 0;
  #hashed: KeySet | undefined;

  constructor(scope: Scope, fields: readonly Field[]) {
    this.#scope = scope;
    this.#directScope = scope.child();
    this.#reader = new KeyFields(scope, fields);
  }

  /** Numbers one chunk of rows, of which there is at least one. The result lives in `scratch`. */
  *add(scratch: Scope, columns: readonly FrameColumn[], rows: number): Work<GroupIds> {
    const fields = yield* this.#reader.read(scratch, columns);
    if (!this.#hashed && !this.#covers(fields, rows)) yield* this.#rebuild(fields, rows);
    const known = this.count;
    const out = { ids: scratch.alloc(rows * 4), firsts: scratch.alloc(rows * 4) };
    yield* this.#number(scratch, fields, rows, out);
    const added = this.count - known;
    for (const [i, digit] of added > 0 && this.#digits ? this.#digits.entries() : []) {
      const { values, width } = fields[i];
      digit.values = this.#directScope.grow(digit.values, this.count * width);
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
      scratch.kernels.addDigit(
        fields[i].values,
        fields[i].width,
        fields[i].signed,
        rows,
        covered,
        span,
        soFar,
        ordinals,
      );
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

  #range(ptr: Ptr): BigInt64Array {
    return new BigInt64Array(this.#scope.arena.buffer, ptr, 2);
  }

  /** Notes the ranges of a chunk's fields, and says whether the direct table has room for them. */
  #covers(fields: readonly KeyField[], rows: number): boolean {
    if (!this.#reader.integers) return false;
    const scope = this.#directScope;
    this.#digits ??= fields.map(() => ({
      seen: scope.copyOf(EMPTY_RANGE),
      covered: scope.alloc(16),
      span: 0,
      values: 0,
    }));
    let covers = this.#direct !== 0;
    for (const [i, { seen, covered }] of this.#digits.entries()) {
      const { values, width, signed, uniform } = fields[i];
      scope.kernels.widenRange(values, width, signed, uniform ? 1 : rows, 0, seen);
      const [needed, room] = [this.#range(seen), this.#range(covered)];
      covers &&= needed[0] >= room[0] && needed[1] <= room[1];
    }
    return covers;
  }

  /** Widens each digit that has outgrown its range, and gives the slots that a direct table then needs. */
  #widenDigits(digits: readonly Digit[]): number {
    let slots = 1;
    for (const digit of digits) {
      const [least, greatest] = this.#range(digit.seen);
      const room = this.#range(digit.covered);
      const [fell, rose] = [least < room[0], greatest > room[1]];
      if (digit.span === 0 || fell || rose) {
        // A range that has moved once will move again, as sorted keys do, so it gets as much room again on that side.
        const spare = digit.span === 0 || greatest - least === 1n ? 0n : greatest - least;
        const [low, high] = [fell || !spare ? least - spare : room[0], rose || !spare ? greatest + spare : room[1]];
        if (BigInt.asIntN(64, low) !== low || BigInt.asIntN(64, high) !== high) return Infinity;
        room.set([low, high]);
        digit.span = Number(high - low) + 1;
      }
      slots *= digit.span;
    }
    return slots;
  }

  *#rebuild(fields: readonly KeyField[], rows: number): Work<void> {
    const scope = this.#directScope;
    const digits = this.#digits;
    const known = this.count;
    const slots = digits ? this.#widenDigits(digits) : Infinity;
    // Clearing a table is not worth it for a few rows.
    const most = Math.max(Math.min(DIRECT_SLOTS, rows * DIRECT_SLOTS_PER_GROUP * 2), known * DIRECT_SLOTS_PER_GROUP);
    scope.free(this.#direct);
    const direct = slots <= most && slots * 4 <= scope.budget.maxMemory * DIRECT_SHARE && slots <= MAX_ROWS;
    if (direct) this.#direct = yield* allocFilled(scope, slots * 4, 0xff);
    else this.#hashed = new KeySet(this.#scope, recordWidth(fields));
    this.count = 0;
    const scratch = scope.child();
    for (let start = 0; start < known; start += STEP_ROWS) {
      const count = Math.min(STEP_ROWS, known - start);
      const kept = fields.map(({ width, signed }, i) => ({
        values: at((digits as Digit[])[i].values, start, width),
        width,
        signed,
      }));
      yield* this.#number(scratch, kept, count, { ids: scratch.alloc(count * 4), firsts: scratch.alloc(count * 4) });
      scratch.close();
    }
    if (direct) return;
    this.#digits = undefined;
    scope.close();
  }
}

function recordWidth(fields: readonly KeyField[]): number {
  return Math.max(8, Math.ceil(fields.reduce((bytes, { width }) => bytes + width, 0) / 8) * 8);
}
