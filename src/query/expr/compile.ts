// Checks an expression against the columns that it can read, and makes the functions that compute it.

import type { Field } from 'apache-arrow/schema';
import { columnValues } from '../../arithmetic/values.js';
import { arithmetic, round } from './arithmetic.js';
import { columnNode, type ExprNode } from './expr.js';
import { cast, fillNull, lower, trim, truncate } from './functions.js';
import { asBool, combine, compare, isIn, isNull, not, startsWith, where } from './logic.js';
import { printExpr } from './print.js';
import { type Argument, constant, type Operation } from './typed.js';

/** An expression that is ready to run. Its node and `reads` name columns as frames do. */
export interface Compiled extends Argument {
  readonly reads: readonly string[];
}

const OPERATIONS: Readonly<Record<string, Operation>> = {
  add: arithmetic,
  sub: arithmetic,
  mul: arithmetic,
  div: arithmetic,
  eq: compare,
  ne: compare,
  lt: compare,
  lte: compare,
  gt: compare,
  gte: compare,
  and: combine,
  or: combine,
  not,
  isNull,
  isIn,
  startsWith,
  where,
  round,
  lower,
  trim,
  truncate,
  cast,
  fillNull,
};

/** Only arithmetic on columns and numbers is worth sharing. A literal has no key itself, as its form depends on its partner. */
function keyOf(op: string, args: readonly Compiled[]): string | undefined {
  const parts = args.map(({ key, node }) =>
    node.op === 'lit' ? `${typeof node.value} ${Object.is(node.value, -0) ? '-0' : node.value}` : key,
  );
  return OPERATIONS[op] === arithmetic && !parts.includes(undefined) ? `${op}(${parts})` : undefined;
}

/** An expression that is one column of the frames. */
export function compileColumn(field: Field): Compiled {
  return { ...columnValues(field), node: columnNode(field.name), reads: [field.name] };
}

/** `fieldOf` finds a column by the name that the expression has for it. The result, and any error in it, is called `name`. */
export function compile(written: ExprNode, fieldOf: (name: string) => Field, name: string): Compiled {
  const { op, value } = written;
  if (op === 'col') return compileColumn(fieldOf(value as string));
  const args = written.args.map((arg) => compile(arg, fieldOf, name));
  const node = { op, args: args.map((arg) => arg.node), value };
  const typed = op === 'lit' ? constant(name, value) : OPERATIONS[op](name, args, node);
  // A source can take over a condition only if it tests a column as it is stored.
  const tested = (op === 'not' ? node.args[0] : node).args.find((arg) => arg.op !== 'lit');
  return {
    ...typed,
    node,
    key: keyOf(op, args),
    reads: args.flatMap(({ reads }) => reads),
    fallible: typed.fallible || args.some(({ fallible }) => fallible),
    condition: tested?.op === 'col' ? typed.condition : undefined,
  };
}

/** The parts of a filter that must each be true, so that the planner can move them apart. */
export function compileFilter(node: ExprNode, fieldOf: (name: string) => Field): Compiled[] {
  if (node.op === 'and') return node.args.flatMap((arg) => compileFilter(arg, fieldOf));
  const compiled = compile(node, fieldOf, printExpr(node));
  return [{ ...compiled, ...asBool('where', compiled) }];
}
