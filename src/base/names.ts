import { fail, show, showAll } from './errors.js';
/** The column called `name`. `what` names the table, as in "the left table". */
export function findColumn<T extends { readonly name: string }>(columns: readonly T[], name: string, what: string): T {
  const found = columns.filter((column) => column.name === name);
  if (found.length === 1) return found[0];
  if (found.length > 1)
    fail('INVALID_ARGUMENT', `There are ${found.length} columns called ${show(name)} in ${what}. Rename them.`);
  const names = showAll(columns.map((column) => column.name));
  return fail('UNKNOWN_COLUMN', `There is no column ${show(name)} in ${what}. Its columns are: ${names}.`);
}

/** For each name in `wanted`, its place in `actual`, or SCHEMA_MISMATCH unless both have the same names. */
export function matchNames(
  actual: readonly { name: string }[],
  wanted: readonly { name: string }[],
  what: string,
): number[] {
  if (actual.length === wanted.length && actual.every(({ name }, i) => name === wanted[i].name))
    return wanted.map((_, i) => i);
  const places = new Map(actual.map(({ name }, i) => [name, i]));
  const order = wanted.map(({ name }) => places.get(name) ?? -1);
  if (actual.length === wanted.length && !order.includes(-1) && new Set(order).size === order.length) return order;
  const [found, expected] = [actual, wanted].map((fields) => showAll(fields.map(({ name }) => name)));
  return fail('SCHEMA_MISMATCH', `${what} has the columns ${found}, but ${expected} were expected.`);
}
