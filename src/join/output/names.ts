// What a join's output columns are called. It needs only names, so plain rows and query plans use it too.

import { fail, show } from '../../base/errors.js';
import { findColumn } from '../../base/names.js';
import type { NamingOptions } from '../options.js';

/** A column of the output, and where it comes from. */
export interface OutputName {
  readonly name: string;
  readonly side: 'left' | 'right' | 'indicator';
  /** Its place among that side's names. */
  readonly index: number;
}

/**
 * Names all the columns of the output: the left's, the right's, and then the indicator.
 * `shown` says whether a right column is in the output at all.
 */
export function nameOutput(
  left: readonly string[],
  right: readonly string[],
  shown: (index: number) => boolean,
  { suffix = '_right', prefix = '', clash = 'suffix', indicator }: NamingOptions,
): OutputName[] {
  const own = new Set(right.filter((_, index) => shown(index)).map((name) => prefix + name));
  const names: OutputName[] = [];
  const taken = new Set<string>();
  const add = (name: string, side: OutputName['side'], index: number): void => {
    taken.add(name);
    names.push({ name, side, index });
  };
  left.forEach((name, index) => {
    if (clash === 'error' && own.has(name)) {
      fail(
        'INVALID_ARGUMENT',
        `Both sides have a column ${show(name)}, and clash is "error". Rename one, or give a prefix.`,
      );
    }
    if (clash !== 'right' || !own.has(name)) add(name, 'left', index);
  });
  right.forEach((given, index) => {
    if (!shown(index)) return;
    const wanted = prefix + given;
    const name = taken.has(wanted) ? wanted + suffix : wanted;
    if (taken.has(name) || (name !== wanted && own.has(name))) {
      fail(
        'INVALID_ARGUMENT',
        `The right's column ${show(given)} would become ${show(name)}, which is taken too. Choose another suffix.`,
      );
    }
    add(name, 'right', index);
  });
  if (indicator === undefined) return names;
  if (taken.has(indicator)) {
    fail('INVALID_ARGUMENT', `The indicator ${show(indicator)} has the name of another column. Choose another.`);
  }
  add(indicator, 'indicator', 0);
  return names;
}

/**
 * Whether a column of one side can be in the output, before that side is read. `others` are the names of the other
 * side's output columns; while they are not known, the answer may be yes needlessly.
 */
export function mayShow(
  side: 'left' | 'right',
  name: string,
  { suffix = '_right', prefix = '', clash, columns }: NamingOptions,
  others?: readonly string[],
): boolean {
  const isPicked = (output: string): boolean => columns?.includes(output) ?? true;
  if (side === 'left')
    return isPicked(name) && !(clash === 'right' && others?.some((other) => prefix + other === name));
  const clashes = clash !== 'right' && others?.includes(prefix + name);
  return (clashes !== true && isPicked(prefix + name)) || (clashes !== false && isPicked(prefix + name + suffix));
}

/** The output columns that the option `columns` picks, in its order. `missing` may stand in for an unknown name. */
export function pickOutput<T extends { readonly name: string }>(
  all: T[],
  columns: readonly string[] | undefined,
  missing?: (name: string) => T,
): T[] {
  if (!columns) return all;
  if (new Set(columns).size < columns.length) {
    fail('INVALID_ARGUMENT', `"columns" names ${show(columns.find((name, i) => columns.indexOf(name) < i))} twice.`);
  }
  return columns.map((name) =>
    missing && !all.some((column) => column.name === name) ? missing(name) : findColumn(all, name, 'the output'),
  );
}
