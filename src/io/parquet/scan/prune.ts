// Skips row groups by a join's keys: every key counts, not just the least and the greatest. The row groups' bounds,
// which are few, cut all values into places, and each key marks its place. That sorts the keys as finely as the
// bounds can tell, for one short search each and no copy.

import { Type } from 'apache-arrow/enum';
import type { Field } from 'apache-arrow/schema';
import type { DataType } from 'apache-arrow/type';
import type { FrameColumn } from '../../../column/frame-column.js';
import { gatherColumn } from '../../../column/gather.js';
import { rescale, type Scalar, scalarAt } from '../../../column/plain/scalars.js';
import type { Scope } from '../../../engine/scope.js';
import type { Work } from '../../../engine/work.js';
import { ValueSet } from '../../../filter/value-set.js';
import { familyOf, MS_PER_DAY, numericOf, valueType } from '../../../types/traits.js';
import { boundsOf, mayHold, type Part } from './bounds.js';

/** The keys marked between two looks at whether every row group is wanted already. */
const STEP_ROWS = 2 ** 13;

/** Gives a key in the units of the column that it is compared with, or undefined if it lies between two of them. */
function unitConverter(from: DataType, to: DataType): (key: Scalar) => Scalar | undefined {
  const scaled = [from, to].every((type) => !['text', 'bytes', 'bool', 'null'].includes(familyOf(type) as string));
  const power = scaled ? numericOf(to).scale - numericOf(from).scale : 0;
  // JavaScript compares a float with a bigint exactly, and no float is ever joined with a scaled type.
  if (power === 0) return (key) => key;
  return (key) => rescale(key as bigint, power, to.typeId === Type.Date ? MS_PER_DAY : 10);
}

/** The row groups in which `field` may equal one of `keys`, whose type is comparable with it. */
export function* partsWithKeys(
  outer: Scope,
  parts: Part[],
  field: Field,
  keys: FrameColumn,
  nullsEqual: boolean,
): Work<Part[]> {
  const bounds = parts.map((part) => boundsOf(part, field));
  const points = bounds.flatMap(({ values, range, nans }) => [
    ...((values && range) || []),
    ...(nans ? [Number.NaN] : []),
  ]);
  const seen = new ValueSet(points, () => false);
  const convert = unitConverter(valueType(keys.type), field.type);
  let nullKey = false;
  const isWanted = (i: number): boolean => (nullKey && bounds[i].nulls) || mayHold(bounds[i], seen);

  const scope = outer.step();
  // The row groups before this one are wanted.
  let undecided = 0;
  for (let start = 0; start < keys.length && undecided < parts.length; start += STEP_ROWS) {
    const data = yield* gatherColumn(scope, keys.slice(start, Math.min(keys.length, start + STEP_ROWS)));
    for (let row = 0; row < data.length; row++) {
      const stored = scalarAt(data, row);
      const key = stored === null ? undefined : convert(stored);
      if (key !== undefined) seen.widen(key);
      nullKey ||= nullsEqual && stored === null;
    }
    scope.close();
    while (undecided < parts.length && isWanted(undecided)) undecided++;
    yield data.length;
  }
  return parts.filter((_, i) => isWanted(i));
}
