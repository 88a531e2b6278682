// Reads input whose types the caller has named. A join names none, so it carries nothing of this file.

import { Type } from 'apache-arrow/enum';
import type { DataType } from 'apache-arrow/type';
import { findColumn } from '../../base/names.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import type { Chunked, Source } from '../arrow/chunked.js';
import { castable, castColumn } from '../cast/cast-column.js';
import { buildExactly } from '../plain/from-values.js';
import { PlainColumn } from '../plain/plain-column.js';
import { checkSize, elementType, readColumn, type Uses } from '../plain/read-plain.js';
import { readSource } from './source.js';
import { isArrow, isVector, snapshotOf, type TableLike } from './table-like.js';

/** A column of plain values in a type that the caller named. */
class TypedColumn extends PlainColumn {
  constructor(scope: Scope, name: string, type: DataType) {
    // A dictionary is made in one piece, so that it holds each value once: all its values wait.
    super(scope, name, { type, isFinal: type.typeId !== Type.Dictionary, addAll() {} }, buildExactly);
  }

  override *finish(length: number): Work<Chunked> {
    yield* this.add([], 0, length);
    if (this.waiting.length > 1) {
      this.waiting = [{ values: this.waiting.flatMap(({ values }) => values), firstRow: 0, weight: 0 }];
    }
    return yield* super.finish(length);
  }
}

/** Reads one column, whose values convert to `type` exactly. The type is of the peer's classes. */
export function* readColumnAs(scope: Scope, name: string, input: unknown, type: DataType): Work<Chunked> {
  const own = ArrayBuffer.isView(input) && elementType(input);
  const keepsBuffer = own && castable(own, type) && type.typeId !== Type.Decimal;
  const plain = keepsBuffer ? undefined : new TypedColumn(scope, name, type);
  const column = yield* readColumn(scope, name, input, plain);
  return keepsBuffer || isVector(input) ? yield* castColumn(scope, column, type) : column;
}

/**
 * Reads any input, as {@link readSource} does. A column named in `types` converts to its type exactly, and in plain
 * input it is null where it is absent.
 */
export function* readSourceAs(
  scope: Scope,
  table: TableLike,
  types: ReadonlyMap<string, DataType> = new Map(),
  uses?: Uses,
): Work<Source> {
  const input = snapshotOf(table);
  const source = yield* readSource(scope, input, uses, {
    readColumn: (name, values) =>
      types.has(name) ? readColumnAs(scope, name, values, types.get(name) as DataType) : undefined,
    newColumn: (name) => (types.has(name) ? new TypedColumn(scope, name, types.get(name) as DataType) : undefined),
  });
  if (types.size === 0) return source;
  const columns = [...source.columns];
  const names = new Set(columns.map(({ name }) => name));
  const isPlain = !isArrow(Array.isArray(input) ? input[0] : input);
  for (const [name, type] of types) {
    if (!isPlain) {
      const column = findColumn(columns, name, 'the table');
      columns[columns.indexOf(column)] = yield* castColumn(scope, column, type);
    } else if (!names.has(name)) {
      checkSize(0, columns.length + 1);
      columns.push(yield* new TypedColumn(scope, name, type).finish(source.numRows));
    }
  }
  return { columns, numRows: source.numRows, metadata: source.metadata };
}
