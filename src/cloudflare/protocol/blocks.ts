// Tables to blocks and back. A block is an Arrow IPC stream that stands alone, with its schema and dictionaries.

import { Type } from 'apache-arrow/enum';
import { type Field, Schema } from 'apache-arrow/schema';
import type { Table } from 'apache-arrow/table';
import { Int32 } from 'apache-arrow/type';
import type { Budget } from '../../base/budget.js';
import { fail } from '../../base/errors.js';
import { findColumn } from '../../base/names.js';
import { makeTable, newBatch } from '../../column/arrow/batches.js';
import { rangeBytes } from '../../column/arrow/chunked.js';
import { Frame } from '../../column/frame.js';
import { emitBatches, gatherTable, schemaOf } from '../../column/gather.js';
import { readSource } from '../../column/table/source.js';
import { tableFrom } from '../../column/table/to-table.js';
import { Context } from '../../engine/context.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { decodeTable, encodeTable } from '../../io/ipc/bytes.js';
import { Decoder } from '../../io/ipc/decoder.js';
import { MemoryTable } from '../../memory-table/memory-table.js';
import { fromBase64, toBase64 } from '../../runtime/base64.js';
import { type AnyType, dictionaryType, widthOf, withChildren, withType } from '../../types/traits.js';
import type { Block } from './messages.js';

/** About the size of a block: large enough to hide the cost of a call, and half of what a row of SQLite may hold. */
export const BLOCK_BYTES = 2 ** 20;
/** Routing and joining take memory for each row, so a row counts as this many bytes at least. */
export const LEAST_ROW_BYTES = 8;
/** Only its dictionaries can make a block this much larger than was planned. */
const OVERSIZE_BYTES = 1.5 * BLOCK_BYTES;
/** A block of several rows is far smaller than this. */
const MAX_ROW_BYTES = 2 ** 23;
const ONE_BATCH = { blockRows: Infinity, blockBytes: 2 * BLOCK_BYTES };

/** The bytes of some blocks. */
export function totalBytes(blocks: readonly Uint8Array[]): number {
  return blocks.reduce((total, { byteLength }) => total + byteLength, 0);
}

/** About the bytes of a table's rows, leaving out dictionaries. */
export function bytesOf({ batches }: Table): number {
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
export function encodeBlocks({ budget }: Scope, tables: readonly Table[]): Block[] {
  if (tables.length === 0) return [];
  const whole = tables.length === 1 ? tables[0] : new Context(budget).run((scope) => tableFrom(scope, tables));
  return encodeRows(budget, whole);
}

/** The same for some of a table's columns. */
export function encodeColumns(scope: Scope, table: Table, names: readonly string[]): Uint8Array[] {
  const chosen = new Context(scope.budget).run((inner) => pickColumns(inner, table, names));
  return encodeBlocks(scope, [chosen]).map(({ bytes }) => bytes);
}

/** Refuses a row that could not be copied by a split or an index build, within the default `maxMemory`. */
export function checkRowSizes(blocks: readonly Block[]): void {
  const long = blocks.find(({ bytes }) => bytes.length > MAX_ROW_BYTES);
  if (!long) return;
  const problem = `One row takes ${long.bytes.length} bytes, and a row of a sharded table may have ${MAX_ROW_BYTES}`;
  fail('LIMIT_EXCEEDED', `${problem}. Keep large values elsewhere, such as in R2, and store their names.`);
}

/** Hands the rows of a frame to `emit`, as blocks. */
export function* emitBlocks(scope: Scope, frame: Frame, emit: (block: Block) => void): Work<void> {
  if (frame.numRows === 0) return;
  const schema = yield* schemaOf(frame);
  yield* emitBatches(scope, frame, schema, (batch) => {
    for (const block of encodeBlocks(scope, [makeTable(schema, [batch])])) emit(block);
  });
}

/**
 * A block's rows. They point into `bytes`, so a column that nothing reads is never copied, and a column is checked when
 * it is read. The caller counts the bytes as held.
 */
export function decodeBlock(scope: Scope, bytes: Uint8Array): Table {
  const [{ fields, metadata }, ...inputs] = new Decoder(scope).read(bytes, true);
  const schema = new Schema([...fields], metadata);
  const batches = inputs.flatMap(({ blocks }) =>
    blocks.map(({ rows, columns }) => newBatch(schema, rows, [...columns])),
  );
  return makeTable(schema, batches);
}

/** The rows of one block or more, as a frame. */
export function* decodeFrame(scope: Scope, blocks: readonly Uint8Array[]): Work<Frame> {
  const tables = blocks.map((bytes) => decodeBlock(scope, bytes));
  return Frame.of(scope, yield* readSource(scope, tables));
}

/** Some columns of the table's rows. */
export function selectColumns(frame: Frame, names: readonly string[]): Frame {
  return frame.withColumns(names.map((name) => findColumn(frame.columns, name, 'the table')));
}

/** Some columns of a table, as a table. */
export function* pickColumns(scope: Scope, table: Table, names: readonly string[]): Work<Table> {
  return yield* gatherTable(scope, selectColumns(Frame.of(scope, yield* readSource(scope, table)), names));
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
