// Tables to blocks and back. A block is an Arrow IPC stream that stands alone, with its schema and dictionaries.

import { Type } from 'apache-arrow/enum';
import { type Field, Schema } from 'apache-arrow/schema';
import type { Table } from 'apache-arrow/table';
import { Int32 } from 'apache-arrow/type';
import type { Budget } from '../base/budget.js';
import { findColumn } from '../base/names.js';
import { makeBatch, makeTable } from '../column/arrow/batches.js';
import { rangeBytes } from '../column/arrow/chunked.js';
import { tableFrom } from '../column/table/to-table.js';
import { Context } from '../engine/context.js';
import { decodeTable, encodeTable } from '../io/ipc/bytes.js';
import { MemoryTable } from '../memory-table/memory-table.js';
import { fromBase64, toBase64 } from '../runtime/base64.js';
import { type AnyType, dictionaryType, widthOf, withChildren, withType } from '../types/traits.js';
import type { Block } from './protocol.js';

/** About the size of a block: large enough to hide the cost of a call, and half of what a row of SQLite may hold. */
export const BLOCK_BYTES = 2 ** 20;
/** Routing and joining take memory for each row, so a row counts as this many bytes at least. */
export const LEAST_ROW_BYTES = 8;
/** Only its dictionaries can make a block this much larger than was planned. */
const OVERSIZE_BYTES = 1.5 * BLOCK_BYTES;
const ONE_BATCH = { blockRows: Infinity, blockBytes: 2 * BLOCK_BYTES };

/** Runs `job`, and then releases whatever it left counted in `budget`. */
export function scoped<T>(budget: Budget, job: () => T): T {
  const { held } = budget;
  try {
    return job();
  } finally {
    budget.release(budget.held - held);
  }
}

/** About the bytes of a table's rows, leaving out dictionaries. */
function bytesOf({ batches }: Table): number {
  const columns = batches.flatMap(({ data }) => data.children);
  return columns.reduce((total, data) => total + rangeBytes(data, 0, data.length), 0);
}

function encodeRows(budget: Budget, table: Table): Block[] {
  const rows = table.numRows;
  let pieces = Math.min(rows, Math.ceil(Math.max(bytesOf(table), rows * LEAST_ROW_BYTES) / (BLOCK_BYTES * 1.05)));
  if (pieces <= 1) {
    const bytes = encodeTable(table, budget, ONE_BATCH);
    if (bytes.length <= OVERSIZE_BYTES || rows <= 1) return [{ bytes, rows }];
    pieces = 2;
  }
  const cut = (piece: number): number => Math.floor((piece * rows) / pieces);
  return Array.from({ length: pieces }, (_, i) => encodeRows(budget, table.slice(cut(i), cut(i + 1)))).flat();
}

/** The rows of tables with the same columns, as blocks of nearly equal size: at least one, unless there is no table. */
export function encodeBlocks(budget: Budget, tables: readonly Table[]): Block[] {
  if (tables.length === 0) return [];
  const whole = tables.length === 1 ? tables[0] : new Context(budget).run((scope) => tableFrom(scope, tables));
  return encodeRows(budget, whole);
}

/** A block's rows, which stay counted in `budget`. */
export function decodeBlock(budget: Budget, bytes: Uint8Array): Table {
  const table = decodeTable(bytes, budget);
  budget.reserve(bytes.length, 'A block');
  return table;
}

/** Some columns of a table. `what` names it, as in "the table". */
export function selectColumns({ schema, batches }: Table, names: readonly string[], what: string): Table {
  const places = names.map((name) => schema.fields.indexOf(findColumn(schema.fields, name, what)));
  const pick = <T>(all: readonly T[]): T[] => places.map((place) => all[place]);
  const chosen = new Schema(pick(schema.fields), schema.metadata);
  return makeTable(
    chosen,
    batches.map(({ data }) => makeBatch(chosen, data.length, pick(data.children))),
  );
}

/** A table of `schema` with no rows. */
export function emptyTable(schema: Schema): Table {
  return new MemoryTable({ schema }).snapshot();
}

/** A table's values come from many inserts, so narrow dictionary indices could run out in the middle of a read. */
function widenIndices(field: Field): Field {
  const type = field.type as AnyType;
  if (type.typeId === Type.Dictionary) {
    const values = widenIndices(withType(field, type.dictionary)).type;
    return withType(field, dictionaryType(values, widthOf(type.indices) < 4 ? new Int32() : type.indices));
  }
  return type.children ? withType(field, withChildren(type, type.children.map(widenIndices))) : field;
}

/** The schema that a table made with `schema` has, as text. */
export function encodeSchema(schema: Schema): string {
  const { fields, metadata } = emptyTable(schema).schema;
  for (const { name } of fields) findColumn(fields, name, 'the schema');
  return toBase64(encodeTable(emptyTable(new Schema(fields.map(widenIndices), metadata))));
}

/** A table with no rows, from what {@link encodeSchema} gave. */
export function decodeSchema(text: string): Table {
  return decodeTable(fromBase64(text) as Uint8Array);
}
