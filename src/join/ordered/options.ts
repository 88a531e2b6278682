import { fail } from '../../base/errors.js';
import type { Limits } from '../../base/limits.js';
import { FLAG, NAMES, oneOf, type Rule, type Rules, TEXT, TEXT_LIST } from '../../base/options.js';
import { type KeyNames, keyNames, NAMING_RULES, type NamingOptions } from '../options.js';

/** The options of `crossJoin`. */
export interface CrossOptions extends NamingOptions, Limits {}

/** The keys that must be equal, besides the condition on order. The output has them once. */
export interface ByOptions {
  /** The key columns, where both sides name them alike. */
  by?: string | string[];
  /** The left's key columns, with `rightBy`. */
  leftBy?: string | string[];
  /** The right's key columns, with `leftBy`. */
  rightBy?: string | string[];
  /** Whether a null key matches a null key. Default false. */
  nullsEqual?: boolean;
}

/** The options of `joinAsOf`. */
export interface AsOfOptions extends ByOptions, CrossOptions {
  /** The ordered column, where both sides name it alike: a number, date, time, instant or duration. */
  on?: string;
  /** The left's ordered column, with `rightOn`. */
  leftOn?: string;
  /** The right's ordered column, with `leftOn`. */
  rightOn?: string;
  /** Where to look. `'backward'`, the default, takes the last right value at or before the left's. */
  direction?: 'backward' | 'forward' | 'nearest';
  /** Whether an equal value matches. Default true. */
  exact?: boolean;
  /** The greatest distance that still matches, in milliseconds for temporal columns. */
  tolerance?: number | bigint;
  /** `'left'`, the default, keeps the left rows that have no match. */
  how?: 'left' | 'inner';
}

/** The options of `joinRange`. At least one side is an interval. */
export interface RangeOptions extends ByOptions, CrossOptions {
  /** The left's column of points, or the columns where its intervals start and end. */
  left: string | readonly [start: string, end: string];
  /** The same for the right. */
  right: string | readonly [start: string, end: string];
  /** Which of its ends an interval holds. Default `'left'`: [start, end). */
  closed?: 'left' | 'right' | 'both' | 'none';
  /** The kind of join. Default `'inner'`. */
  how?: 'inner' | 'left' | 'semi' | 'anti';
}

const BY_RULES: Rules = { by: NAMES, leftBy: NAMES, rightBy: NAMES, nullsEqual: FLAG };
const DISTANCE: Rule = [
  (value) => (typeof value === 'number' || typeof value === 'bigint') && value >= 0,
  'a number or a bigint, 0 or more',
];
export const BOUNDS: Rule = [
  (value) => TEXT[0](value) || (TEXT_LIST[0](value) && (value as string[]).length === 2),
  'a column name, or the two names [start, end]',
];

export const AS_OF_RULES: Rules = {
  on: TEXT,
  leftOn: TEXT,
  rightOn: TEXT,
  ...BY_RULES,
  direction: oneOf('backward', 'forward', 'nearest'),
  exact: FLAG,
  tolerance: DISTANCE,
  how: oneOf('left', 'inner'),
  ...NAMING_RULES,
};

export const RANGE_RULES: Rules = {
  left: BOUNDS,
  right: BOUNDS,
  closed: oneOf('left', 'right', 'both', 'none'),
  ...BY_RULES,
  how: oneOf('inner', 'left', 'semi', 'anti'),
  ...NAMING_RULES,
};

export const NO_NAMES: KeyNames = { left: [], right: [] };

/** The names of both sides' `by` keys, if there are any. */
export function byNames({ by, leftBy, rightBy }: ByOptions): KeyNames {
  const given = [by, leftBy, rightBy].filter((names) => names !== undefined).length;
  if (given === 0) return NO_NAMES;
  if (given !== (by === undefined ? 2 : 1)) {
    fail('INVALID_ARGUMENT', 'Name the keys that must be equal either with "by", or with both "leftBy" and "rightBy".');
  }
  return keyNames({ on: by, leftOn: leftBy, rightOn: rightBy });
}
