import { Field } from 'apache-arrow/schema';
import { type DataType, Null } from 'apache-arrow/type';
import { fail, show } from '../base/errors.js';
import { findColumn } from '../base/names.js';
import { Frame } from '../column/frame.js';
import type { FrameColumn } from '../column/frame-column.js';
import type { Scope } from '../engine/scope.js';
import { familyOf } from '../types/traits.js';
import { comparable } from '../types/widen.js';
/** One side of a join: its rows, and which of its columns are the keys. */
export interface JoinSide {
  readonly frame: Frame;
  readonly keys: readonly FrameColumn[];
}

/** Finds a frame's key columns. `what` names it, as in "the left table". */
export function joinSideOf(scope: Scope, input: Frame, keyNames: readonly string[], what: string): JoinSide {
  const nullField = (name: string): Field => new Field(name, new Null(), true);
  const frame = input.shapeless ? Frame.empty(scope, [...new Set(keyNames)].map(nullField), undefined, true) : input;
  const keys = keyNames.map((name) => findColumn(frame.columns, name, what));
  for (const { name, type } of keys) {
    if (!familyOf(type)) {
      fail('TYPE_MISMATCH', `${show(name)} (${type}) in ${what} cannot be a key: join on columns of single values.`);
    }
  }
  return { frame, keys };
}

function fixFor(left: DataType, right: DataType): string {
  const [a, b] = [familyOf(left), familyOf(right)];
  if (a === 'instant' && b === a) return 'give both a time zone, or neither';
  if (a === b) return 'cast one side so that both are floats or both are decimals';
  const plural = (family: string | undefined): string =>
    family === 'text' || family === 'bytes' ? family : `${family}s`;
  return `cast one side so that both are ${plural(a)} or both are ${plural(b)}`;
}

/** Refuses keys that cannot be compared. */
export function checkKeyTypes(left: JoinSide, right: JoinSide): void {
  left.keys.forEach(({ field: a }, i) => {
    const { field: b } = right.keys[i];
    if (!comparable(a.type, b.type)) {
      fail(
        'TYPE_MISMATCH',
        `Cannot join ${show(a.name)} (${a.type}) with ${show(b.name)} (${b.type}): ${fixFor(a.type, b.type)}.`,
      );
    }
  });
}
