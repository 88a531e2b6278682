// As-of, range and cross joins in one form, which the functions of joins.ts and the steps of a query both run.
import type { Field } from 'apache-arrow/schema';
import { fail, show } from '../../base/errors.js';
import { findColumn } from '../../base/names.js';
import { checkValue, type Rules } from '../../base/options.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { familyOf } from '../../types/traits.js';
import { comparable } from '../../types/widen.js';
import type { Matcher } from '../match/matches.js';
import { type KeyNames, keyNames, NAMING_RULES } from '../options.js';
import type { OutputOptions } from '../output/columns.js';
import type { JoinSide } from '../side.js';
import { AsOfMatcher } from './as-of.js';
import { CrossMatcher } from './cross.js';
import {
  AS_OF_RULES,
  type AsOfOptions,
  BOUNDS,
  byNames,
  type CrossOptions,
  NO_NAMES,
  RANGE_RULES,
  type RangeOptions,
} from './options.js';
import { RangeMatcher } from './range.js';

/** A join whose options have been checked. */
export interface OrderedPlan {
  /** The `by` keys, which coalesce. */
  readonly keys: KeyNames;
  /** The other columns that it reads. */
  readonly ordered: KeyNames;
  readonly options: OutputOptions;
  /** Refuses ordered columns that are not among each side's fields, or that cannot be compared. */
  checkTypes(left: readonly Field[], right: readonly Field[]): void;
  /** `right` has the `by` keys as its keys. It and `scope` must last as long as the matcher. */
  build(scope: Scope, right: JoinSide): Work<Matcher>;
}

export interface OrderedKind<Options> {
  /** What its options accept, apart from the limits. */
  readonly rules: Rules;
  /** Checks what the rules cannot, in options that have passed them. */
  plan(options?: Options): OrderedPlan;
}

const MEASURED = ['null', 'number', 'date', 'time', 'instant', 'duration'];

function checkOrdered(ordered: KeyNames, left: readonly Field[], right: readonly Field[], families: string[]): void {
  const fields = [
    ...ordered.left.map((name) => findColumn(left, name, 'the left table')),
    ...ordered.right.map((name) => findColumn(right, name, 'the right table')),
  ];
  const named = ({ name, type }: Field): string => `${show(name)} (${type})`;
  for (const [i, field] of fields.entries()) {
    if (!families.includes(familyOf(field.type) as string)) {
      const fix = `cast it, as in cast(table, { ${show(field.name)}: 'timestamp' })`;
      const kinds = `${families === MEASURED ? '' : 'text, bytes, '}a number, date, time, instant or duration`;
      fail(
        'TYPE_MISMATCH',
        `${named(field)} cannot be an ordered column, which is ${kinds}. Choose another or ${fix}.`,
      );
    }
    const other = fields.slice(0, i).find(({ type }) => !comparable(type, field.type));
    if (!other) continue;
    const fix = `cast one to the other's type, as in cast(table, { ${show(field.name)}: type })`;
    fail('TYPE_MISMATCH', `Cannot compare ${named(other)} with ${named(field)}: ${fix}.`);
  }
}

// biome-ignore lint/correctness/useYield: these matchers do their building when they meet the first left rows.
function* ready(matcher: Matcher): Work<Matcher> {
  return matcher;
}

export const AS_OF: OrderedKind<AsOfOptions> = {
  rules: AS_OF_RULES,
  plan(given) {
    const options = { ...given, how: given?.how ?? 'left' };
    const ordered = keyNames(options);
    return {
      keys: byNames(options),
      ordered,
      options,
      checkTypes: (left, right) => checkOrdered(ordered, left, right, MEASURED),
      build: (scope, right) => ready(new AsOfMatcher(scope, right, ordered, options)),
    };
  },
};

export const RANGE: OrderedKind<RangeOptions> = {
  rules: RANGE_RULES,
  plan(given) {
    const options = { ...(given as RangeOptions), how: given?.how ?? 'inner' };
    for (const side of ['left', 'right'] as const)
      checkValue(`The option "${side}" of joinRange`, options[side], BOUNDS);
    const ordered = { left: [options.left].flat(), right: [options.right].flat() };
    if (ordered.left.length + ordered.right.length === 2) {
      fail('INVALID_ARGUMENT', 'joinRange needs [start, end] as "left" or "right". For equal points, use join.');
    }
    return {
      keys: byNames(options),
      ordered,
      options,
      checkTypes: (left, right) => checkOrdered(ordered, left, right, [...MEASURED, 'text', 'bytes']),
      build: (scope, right) => ready(new RangeMatcher(scope, right, ordered, options)),
    };
  },
};

export const CROSS: OrderedKind<CrossOptions> = {
  rules: NAMING_RULES,
  plan: (options) => ({
    keys: NO_NAMES,
    ordered: NO_NAMES,
    options: { ...options, how: 'inner' },
    checkTypes() {},
    build: (_, right) => ready(new CrossMatcher(right)),
  }),
};
