// Columns whose values were made in the arena, and have no copy outside it.

import type { Field } from 'apache-arrow/schema';
import { at, type Scope } from '../engine/scope.js';
import type { Work } from '../engine/work.js';
import { reserve, reserveValidity } from './arrow/append.js';
import { BaseColumn, ColumnCache } from './base-column.js';
import { FrameColumn } from './frame-column.js';
import { Resident, type Shape } from './resident.js';

/** About how many bytes a resident column holds, leaving out any dictionary. */
function residentBytes(scope: Scope, { shape, length, offsets, children }: Resident): number {
  const { layout, width } = shape;
  if (layout === 'bytes') return length * 4 + scope.word(offsets, length);
  const own = layout === 'bits' ? length / 8 : layout === 'fixedList' ? 0 : length * (offsets ? 4 : width);
  return children.reduce((bytes, child) => bytes + residentBytes(scope, child), own);
}

/** Whether {@link appendResident} takes columns of this shape. */
export function canAppendResident({ layout, children }: Shape): boolean {
  return children.length === 0 && layout !== 'null' && layout !== 'struct';
}

/** Appends rows [start, end) of a flat resident column to another of the same shape, whose blocks `scope` owns. */
export function appendResident(scope: Scope, to: Resident, from: Resident, start = 0, end = from.length): void {
  const { layout, width } = to.shape;
  const { length } = to;
  const rows = end - start;
  if (rows === 0) return;
  const first = layout === 'bytes' ? scope.word(from.offsets, start) : 0;
  const bytes = layout === 'bytes' ? scope.word(from.offsets, end) - first : 0;
  reserve(scope, to, rows, bytes);
  if (layout === 'bytes') {
    scope.copy(to.values + scope.word(to.offsets, length), from.values + first, bytes);
    scope.copy(at(to.offsets, length + 1), at(from.offsets, start + 1), rows * 4);
    scope.kernels.rebaseOffsets(at(to.offsets, length), rows, first);
  } else if (layout === 'bits') scope.kernels.appendBits(from.values, start, rows, to.values, length, false);
  else scope.copy(at(to.values, length, width), at(from.values, start, width), rows * width);
  if (from.validity || to.validity) {
    scope.kernels.appendBits(from.validity, start, rows, reserveValidity(scope, to, rows), length, true);
  }
  to.length += rows;
}

/** A base that copies a window of flat values as whole blocks, and not row by row. */
export class ArenaBase extends BaseColumn {
  override *loadWindow(scope: Scope, start: number, end: number): Work<Resident> {
    const from = yield* this.resident();
    if (end - start === from.length) return from;
    if (!canAppendResident(from.shape) || start === end) return yield* super.loadWindow(scope, start, end);
    const copy = new Resident(from.shape);
    appendResident(scope, copy, from, start, end);
    return copy;
  }
}

/** The base of a column that is already in the arena. */
export function residentBase(home: Scope, loaded: Resident, cache = new ColumnCache(home, loaded.shape)): BaseColumn {
  const { length, validity, shape } = loaded;
  const mayBeNull = validity !== 0 || shape.layout === 'null' || Boolean(shape.dictionary?.values.nullCount);
  return new ArenaBase(home, { length, bytes: residentBytes(home, loaded), mayBeNull, loaded }, cache);
}

/** A column that is already in the arena. */
export function residentColumn(home: Scope, field: Field, resident: Resident): FrameColumn {
  return new FrameColumn(field, residentBase(home, resident));
}
