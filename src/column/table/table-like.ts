import type { Vector } from 'apache-arrow/vector';
import type { Rule } from '../../base/options.js';

/** A Table or RecordBatch, typed by shape so that one from another version of apache-arrow compiles too. */
export interface ArrowLike {
  /** The columns. */
  readonly schema: { readonly fields: readonly { name: string }[] };
  /** The number of rows. */
  readonly numRows: number;
}

/** A column: an Arrow Vector, a typed array or an array of plain values. Never a string. */
export type Column = Vector | ArrayLike<unknown>;

/** Anything read as a table: Arrow, an array of Arrow tables or batches, columns by name, or an array of rows. */
export type TableLike = ArrowLike | readonly ArrowLike[] | Record<string, Column> | readonly object[];

/** The rule for an option that is a Schema, from any copy of apache-arrow. */
export const SCHEMA: Rule = [
  (value) => Array.isArray((value as ArrowLike['schema'] | null)?.fields),
  'an Arrow Schema',
];

/** Whether `value` is a Table or a RecordBatch, from any copy of apache-arrow. */
export function isArrow(value: unknown): value is ArrowLike {
  const { schema, data } = (value ?? {}) as { schema?: { fields?: unknown }; data?: unknown };
  return Array.isArray(schema?.fields) && typeof data === 'object' && typeof (value as ArrowLike).numRows === 'number';
}

/** Whether `value` is a Vector, from any copy of apache-arrow. */
export function isVector(value: unknown): value is Vector {
  const { type, data } = (value ?? {}) as Partial<Vector>;
  return typeof type?.typeId === 'number' && Array.isArray(data) && data.every((chunk) => chunk?.type);
}
