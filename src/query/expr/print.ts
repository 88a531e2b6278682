// Expressions as text, for `explain` and for messages.
import { show, showAll } from '../../base/errors.js';
import { kindOf } from '../../column/plain/infer.js';
import { readType, type TypeLike } from '../../types/type-like.js';
import type { ExprNode } from './expr.js';

const SIGNS: Readonly<Record<string, string>> = {
  add: '+',
  sub: '-',
  mul: '*',
  div: '/',
  eq: '=',
  ne: '!=',
  lt: '<',
  lte: '<=',
  gt: '>',
  gte: '>=',
  and: 'and',
  or: 'or',
};

function printValue(value: unknown): string {
  return Array.isArray(value) ? `[${showAll(value)}]` : show(value);
}

export function printExpr({ op, args, value }: ExprNode, nested = false): string {
  if (op === 'col') return value as string;
  if (op === 'lit') return show(value);
  const texts = args.map((arg) => printExpr(arg, op in SIGNS));
  if (op in SIGNS) return nested ? `(${texts.join(` ${SIGNS[op]} `)})` : texts.join(` ${SIGNS[op]} `);
  if (op === 'where') {
    const tests = value !== null && kindOf(value) === 'object' ? (value as object) : { eq: value };
    return Object.entries(tests)
      .map(([test, bound]) => `${texts[0]} ${SIGNS[test] ?? test} ${printValue(bound)}`)
      .join(' and ');
  }
  if (op === 'cast') {
    const { type } = value as { type: TypeLike };
    texts.push(String(typeof type === 'string' ? type : readType(type, 'A cast')));
  } else if (value !== undefined) texts.push(printValue(value));
  return `${op}(${texts.join(', ')})`;
}
