import type { Field, Schema } from 'apache-arrow/schema';
import { fail, show } from '../base/errors.js';
import { findColumn } from '../base/names.js';
import { checkOptions, checkValue, OBJECT, type Rule, type Rules } from '../base/options.js';
import { type Scalar, toScalar } from '../column/plain/scalars.js';
import { familyOf } from '../types/traits.js';
import { type Edge, ValueSet } from './value-set.js';

/** Tests by column. A row is kept if it passes them all. A null passes none, and NaN is above every other number. */
export type Where = Record<
  string,
  { eq?: unknown; in?: readonly unknown[]; gt?: unknown; gte?: unknown; lt?: unknown; lte?: unknown }
>;

/** The values that one column must have. */
export interface Condition {
  readonly field: Field;
  readonly values: ValueSet;
}

const ANY: Rule = [() => true, 'a value'];
const RULES: Rules = { eq: ANY, in: [Array.isArray, 'an array'], gt: ANY, gte: ANY, lt: ANY, lte: ANY };

function allowedValues({ name, type }: Field, tests: Where[string]): ValueSet {
  const family = familyOf(type);
  if (!family) fail('TYPE_MISMATCH', `Cannot filter on ${show(name)} (${type}): its values have no order.`);
  if (family === 'null') return ValueSet.of([]);
  const convert = (value: unknown): Scalar => {
    const scalar = toScalar(value, type);
    if (scalar !== undefined) return scalar;
    return fail(
      'TYPE_MISMATCH',
      `Cannot filter ${show(name)} (${type}) by ${show(value)}: give a value that this type holds exactly.`,
    );
  };
  const edge = (value: unknown, inclusive: boolean): Edge[] =>
    value === undefined ? [] : [{ value: convert(value), inclusive }];
  const equal = edge(tests.eq, true);
  const lower = [...edge(tests.gt, false), ...edge(tests.gte, true), ...equal];
  const upper = [...edge(tests.lt, false), ...edge(tests.lte, true), ...equal];
  const listed = tests.in && Array.from(tests.in, convert);
  if ([...lower, ...upper].some(({ value }) => value === null)) return ValueSet.of([]);
  const range = ValueSet.between(lower, upper);
  return listed ? ValueSet.of(listed.filter((value) => value !== null && range.has(value))) : range;
}

/** Checks `where` against a schema, and gives a condition for each column that has a test. */
export function readWhere(where: Where, schema: Schema): Condition[] {
  return Object.entries(where).flatMap(([name, tests]) => {
    const field = findColumn(schema.fields, name, 'the dataset');
    if (tests === undefined) return [];
    const what = `The filter on ${show(name)}`;
    // A Date or bytes would pass for an object with no tests in it.
    const isPlain = (value: unknown): boolean =>
      OBJECT[0](value) && !(value instanceof Date || ArrayBuffer.isView(value));
    checkValue(what, tests, [isPlain, 'an object of tests, such as { eq: 1 }']);
    checkOptions(what, tests, RULES);
    return Object.values(tests).some((value) => value !== undefined)
      ? [{ field, values: allowedValues(field, tests) }]
      : [];
  });
}
