import { OBJECT_BYTES, type RowBudget } from '../budget.js';
import type { Row } from '../match/keys.js';

/** The properties read between two checks of the limits. */
export const STEP_PROPERTIES = 2 ** 14;

/** The own, enumerable properties of a side's rows. */
export interface Properties {
  /** Those that any row has, in the order first seen. */
  readonly names: readonly string[];
  /** The most that one row has. */
  readonly widest: number;
  /** Whether every row has all of them, in that order. */
  readonly uniform: boolean;
}

/** Looks at every row's names, and at no value. With no rows, a side has just its named keys, as in `join`. */
export function surveyProperties(rows: readonly Row[], keys: readonly unknown[], budget: RowBudget): Properties {
  const names =
    rows.length > 0 ? Object.keys(rows[0]) : [...new Set(keys.filter((key): key is string => typeof key === 'string'))];
  let known: Set<string> | undefined;
  let widest = names.length;
  let narrowest = names.length;
  let unchecked = 0;
  for (let at = 1; at < rows.length; at++) {
    const row = rows[at];
    let count = 0;
    for (const name in row) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: inside for-in, V8 compiles this form away, and Object.hasOwn not
      if (!Object.prototype.hasOwnProperty.call(row, name)) continue;
      if (count++ < names.length && name === names[count - 1]) continue;
      known ??= new Set(names);
      if (known.has(name)) continue;
      budget.charge(OBJECT_BYTES);
      known.add(name);
      names.push(name);
    }
    if (count > widest) widest = count;
    if (count < narrowest) narrowest = count;
    unchecked += count + 1;
    if (unchecked < STEP_PROPERTIES) continue;
    budget.check(unchecked);
    unchecked = 0;
  }
  return { names, widest, uniform: !known && narrowest === widest };
}
