// Writers keep facts about a table in its metadata, and readers trust them over the data. So an operation passes on
// only the entries that are still true of its output.
import { Type } from 'apache-arrow/enum';
import type { Field } from 'apache-arrow/schema';
import type { DataType } from 'apache-arrow/type';
import { fitsType } from '../types/traits.js';

/** Entries of a field that describe its type or list its values: extension types, and Polars' enums. */
const DESCRIBES_VALUES = /^(ARROW:extension:|_PL_)/;
/** Entries of a schema that list its columns, or number its rows. */
const DESCRIBES_TABLE = /^(pandas|r|org\.apache\.spark\.sql\.parquet\.row\.metadata)$/;

/** The metadata of a column that has the values of `field` and of `others`, as `type`. */
export function fieldMetadata(field: Field, type: DataType, others: readonly Field[] = []): Map<string, string> {
  const sameType = [field, ...others].every((each) => fitsType(each.type, type));
  const stillTrue = ([key, value]: [string, string]): boolean =>
    !DESCRIBES_VALUES.test(key) ||
    (sameType && others.every((other) => other.typeId === Type.Null || other.metadata.get(key) === value));
  const entries = [...field.metadata];
  // An extension's name and its parameters go together.
  return new Map(entries.every(stillTrue) ? entries : entries.filter(([key]) => !DESCRIBES_VALUES.test(key)));
}

/** The metadata of a table made from one that had `metadata`, with other rows or columns: those in `fields`. */
export function tableMetadata(
  metadata: Map<string, string> | undefined,
  fields: readonly Field[],
): Map<string, string> {
  const kept = new Map<string, string>();
  for (const [key, value] of metadata ?? []) {
    if (!DESCRIBES_TABLE.test(key) && (key !== 'geo' || hasGeometries(value, fields))) kept.set(key, value);
  }
  return kept;
}

/** Whether all the columns that GeoParquet's entry describes are among `fields`. */
function hasGeometries(json: string, fields: readonly Field[]): boolean {
  try {
    return Object.keys(JSON.parse(json).columns).every((name) => fields.some((field) => field.name === name));
  } catch {
    return false;
  }
}
