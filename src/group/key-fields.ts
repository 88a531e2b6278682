// Turns a group's key columns into fields of fixed width, in which equal keys are equal bytes. A join chooses its layout
// after it has seen every key. Groups arrive as a stream, so these forms depend on the types alone.

import { Type } from 'apache-arrow/enum';
import type { Field } from 'apache-arrow/schema';
import { fail, show } from '../base/errors.js';
import type { BaseColumn } from '../column/base-column.js';
import { offsetsOf } from '../column/cast/cast-column.js';
import { FrameColumn } from '../column/frame-column.js';
import { codeIndices, type Indices } from '../column/take.js';
import { at, type Ptr, type Scope } from '../engine/scope.js';
import { task, type Work } from '../engine/work.js';
import type { KeyField } from '../keys/encode.js';
import { chunkBounds, keySideOf, loadChunk } from '../keys/key-side.js';
import { isBytes } from '../keys/layout.js';
import { canonicalValues, comparedAs } from '../keys/values.js';
import { familyOf, numericOf } from '../types/traits.js';
import { KeySet } from './key-set.js';

/** A column is numbered through its base when that has at most this many rows, as the right side of a join often has. */
const SMALL_BASE_ROWS = 2 ** 16;

/** Numbers the values of one column of text or bytes. A null is -1. */
class TextNumbers {
  readonly #set: KeySet;
  /** The last dictionary or small base, and the number of each of its rows. */
  #known: { base: BaseColumn; numbers: Ptr } | undefined;
  readonly #knownScope: Scope;

  constructor(scope: Scope) {
    this.#set = new KeySet(scope, 0);
    this.#knownScope = scope.child();
  }

  *numbersOf(scope: Scope, column: FrameColumn): Work<Ptr> {
    const { window, rows, field, length } = column;
    const entries = yield* column.entries();
    const { base } = entries ?? column;
    const small = base === this.#known?.base || base.length <= Math.min(SMALL_BASE_ROWS, length * 8);
    if (!entries && !(rows && !window && small)) return yield* this.#number(scope, column);
    if (base !== this.#known?.base) {
      this.#knownScope.close();
      this.#known = { base, numbers: yield* this.#number(this.#knownScope, new FrameColumn(field, base)) };
    }
    const indices = entries ? codeIndices(scope, yield* column.read(scope)) : (rows as Indices);
    const out = scope.alloc(length * 4);
    yield task('takeIndices', this.#known.numbers, indices.ptr, length, out);
    return out;
  }

  *#number(scope: Scope, column: FrameColumn): Work<Ptr> {
    const ids = scope.alloc(column.length * 4);
    const side = keySideOf([column]);
    const scratch = scope.child();
    for (let chunk = 0; chunk < side.chunks; chunk++) {
      const [start, rows] = chunkBounds(side, chunk);
      const text = yield* loadChunk(scratch, side, column, chunk);
      const out = { ids: at(ids, start), firsts: scratch.alloc(rows * 4) };
      yield* this.#set.add(scratch, text.values, offsetsOf(scratch, text), rows, out);
      if (text.validity) scope.kernels.maskIndices(out.ids, rows, text.validity);
      scratch.close();
    }
    return ids;
  }
}

/** Reads the same key columns from one frame after another. */
export class KeyFields {
  /** Whether every field is an integer of up to 8 bytes, so that together they may make an ordinal. */
  readonly integers: boolean;
  readonly #texts: (TextNumbers | undefined)[];
  readonly #fields: readonly Field[];

  constructor(scope: Scope, fields: readonly Field[]) {
    this.#fields = fields;
    this.#texts = fields.map(({ type }) => (isBytes(type) ? new TextNumbers(scope) : undefined));
    this.integers = fields.every(({ type }) => {
      if (isBytes(type) || familyOf(type) === 'null') return true;
      const { float, width } = numericOf(comparedAs(type));
      return !float && width <= 8;
    });
  }

  /** A field for each column, and after a number that can be null, one that says whether it is. */
  *read(scope: Scope, columns: readonly FrameColumn[]): Work<KeyField[]> {
    const fields: KeyField[] = [];
    for (const [i, column] of columns.entries()) {
      const { type, nullable, typeId } = this.#fields[i];
      const text = this.#texts[i];
      if (familyOf(type) === 'null') continue;
      if (text) {
        fields.push({ values: yield* text.numbersOf(scope, column), width: 4, signed: true });
        continue;
      }
      const rows = column.length;
      const resident = yield* (yield* column.decoded(scope)).read(scope);
      const { width, signed } = numericOf(comparedAs(type));
      const { values } = canonicalValues(scope, resident, comparedAs(type));
      fields.push({ values, width, signed });
      if (!nullable && typeId !== Type.Dictionary) {
        if (resident.validity && scope.kernels.countBits(resident.validity, rows) < rows) {
          fail(
            'SCHEMA_MISMATCH',
            `Column ${show(column.name)} has nulls, but its field is not nullable. Mark it nullable.`,
          );
        }
        continue;
      }
      const present = scope.filled(rows, 1);
      if (resident.validity) {
        scope.kernels.zeroNulls(values, width, rows, resident.validity);
        scope.kernels.bitsToBytes(resident.validity, rows, present);
      }
      fields.push({ values: present, width: 1, signed: false, uniform: !resident.validity });
    }
    return fields;
  }
}
