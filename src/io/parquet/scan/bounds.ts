import type { Field } from 'apache-arrow/schema';
import type { DataType } from 'apache-arrow/type';
import { Budget } from '../../../base/budget.js';
import { compareScalars, rescale, type Scalar, scalarAt } from '../../../column/plain/scalars.js';
import type { ValueSet } from '../../../filter/value-set.js';
import { familyOf, numericOf } from '../../../types/traits.js';
import { toArrow } from '../decode/convert.js';
import { Workspace } from '../decode/workspace.js';
import type { RowGroup } from '../format/metadata.js';
import type { Leaf } from '../format/schema.js';
import type { Member } from '../member.js';

/** One row group of one file. */
export interface Part {
  readonly member: Member;
  readonly group: RowGroup;
}

/** What one column of a row group may hold. Each flag is false only where that is certain. */
export interface Bounds {
  readonly nulls: boolean;
  readonly values: boolean;
  /** A NaN, which lies outside `range`. */
  readonly nans: boolean;
  /** In the dataset's type. Undefined if it could be anything. */
  readonly range?: readonly [min: Scalar, max: Scalar] | undefined;
}

/** A bound, decoded as a value of its leaf would be, in the dataset's `type`. Undefined if it makes no sense. */
function boundOf(plain: Uint8Array, leaf: Leaf, type: DataType): Scalar | undefined {
  const family = familyOf(leaf.type);
  if (family === 'text' || family === 'bytes') return plain;
  const stored = { bytes: plain.slice(), offsets: leaf.width === 0 ? Int32Array.of(0, plain.length) : undefined };
  const narrowed = leaf.physical === 'INT32' && numericOf(leaf.type).width < 4;
  let value: Scalar;
  try {
    value = scalarAt(
      toArrow(leaf, stored, { length: 1, nullCount: 0, bitmap: undefined }, new Workspace(new Budget(), '')),
      0,
    );
  } catch {
    return undefined;
  }
  if (typeof value !== 'bigint') return Number.isNaN(value) ? undefined : value;
  // A bound that its narrow type can't hold would wrap around.
  if (narrowed && value !== BigInt(new Int32Array(stored.bytes.buffer)[0])) return undefined;
  const [from, to] = [numericOf(leaf.type), numericOf(type)];
  return to.float ? Number(value) : rescale(value, to.scale - from.scale);
}

/** What a row group's statistics, or its file's folders, say of a column whose type has a family. */
export function boundsOf({ member, group }: Part, { name, type }: Field): Bounds {
  const leaf = member.footer.columns.get(name)?.leaves[0];
  if (!leaf || familyOf(leaf.type) === 'null') {
    const value = member.constants.get(name) ?? null;
    return { nulls: value === null, values: value !== null, nans: false, range: [value, value] };
  }
  const { min, max, nulls, nans } = group.chunks[leaf.index].statistics;
  const [low, high] = [min, max].map((bound) => bound && boundOf(bound, leaf, type));
  const ordered = low !== undefined && high !== undefined && compareScalars(low, high) <= 0;
  return {
    nulls: leaf.definition > 0 && nulls !== 0,
    values: nulls !== group.numRows || leaf.definition === 0 || min !== undefined,
    nans: familyOf(leaf.type) === 'number' && numericOf(leaf.type).float && nans !== 0,
    range: ordered ? [low, high] : undefined,
  };
}

/** Whether a column within `bounds` may hold any of `values`. */
export function mayHold({ values: hasValues, nans, range }: Bounds, values: ValueSet): boolean {
  if (!hasValues) return false;
  if (!range) return values.accepts.includes(1);
  return values.overlaps(...range) || (nans && values.has(Number.NaN));
}
