// Reads any input as blocks, and fits them to a table's schema.

import type { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import type { RecordBatch } from 'apache-arrow/recordbatch';
import type { Field, Schema } from 'apache-arrow/schema';
import type { Table } from 'apache-arrow/table';
import { type DataType, Null } from 'apache-arrow/type';
import { fail, show } from '../base/errors.js';
import { matchNames } from '../base/names.js';
import { hasNulls } from '../column/arrow/append.js';
import type { Source } from '../column/arrow/chunked.js';
import { kindOf } from '../column/plain/infer.js';
import { readSource } from '../column/table/source.js';
import { isArrow, isVector, type TableLike } from '../column/table/table-like.js';
import { run } from '../engine/run.js';
import type { Scope } from '../engine/scope.js';
import { type AnyType, adoptType, dictionaryType, fitsType, withChildren, withType } from '../types/traits.js';
import type { Block } from './blocks.js';

/** Blocks whose columns fit `fields`. Their buffers are not yet checked. */
export interface Input {
  readonly fields: readonly Field[];
  readonly metadata?: Map<string, string>;
  readonly blocks: readonly Block[];
}

/** Checked fields of the peer's classes, each dictionary with an id of its own. */
export function adoptFields(fields: readonly Field[]): Field[] {
  return fields.map((field) => withType(field, adoptType(field?.type, `Column ${show(field?.name)}`)));
}

/** Batches of one schema, as an input. */
export function inputOf({ fields, metadata }: Schema, batches: readonly RecordBatch[]): Input {
  return { fields, metadata, blocks: batches.map(({ data }) => ({ rows: data.length, columns: data.children })) };
}

/** The usual case, read without building anything: Arrow with the table's columns, in its order. */
function readMatching(input: TableLike, schema: Schema): Input | undefined {
  if (!isArrow(input)) return undefined;
  const { fields } = schema;
  const own = input.schema.fields;
  const found = inputOf(schema, (input as Table).batches ?? [input]);
  if (own.length !== fields.length || found.blocks.length === 0) return undefined;
  for (const { rows, columns } of found.blocks) {
    for (let i = 0; i < fields.length; i++) {
      const { name, type } = fields[i];
      if (own[i].name !== name || columns[i]?.length !== rows || !fitsType(columns[i].type, type)) return undefined;
    }
  }
  return found;
}

function hasNullType({ typeId, children }: DataType): boolean {
  return typeId === Type.Null || (children?.some(({ type }) => hasNullType(type)) ?? false);
}

/** The types that the plain values of `input` convert to. Arrow data never converts. */
function plainTypes(input: TableLike, fields: readonly Field[]): Map<string, DataType> | undefined {
  if (input === null || isArrow(Array.isArray(input) ? input[0] : input)) return undefined;
  let plain = fields;
  if (Array.isArray(input)) {
    // A column of unknown type is typed from its values, where any row has it.
    const isPresent = (name: string): boolean => input.some((row) => row && Object.hasOwn(row, name));
    plain = fields.filter(({ name, type }) => !hasNullType(type) || !isPresent(name));
  } else if (kindOf(input) === 'object') {
    const names = Object.keys(input).map((name) => ({ name }));
    if (names.length > 0) matchNames(names, fields, 'The block');
    plain = fields.filter(({ name, type }) => !hasNullType(type) && !isVector((input as never)[name]));
  }
  return new Map(plain.map(({ name, type }) => [name, type]));
}

/** Some rows of unchecked data. Its own `slice` throws where a child is missing, which is for storing to judge. */
function slice(data: Data, from: number, rows: number): Data {
  const { children, valueOffsets } = data;
  const size = data.typeId === Type.FixedSizeList ? data.stride : 1;
  const bare = data.clone(data.type, data.offset, data.length, undefined, undefined, []);
  const piece = bare.slice(from, Math.min(rows, data.length - from));
  const inner = valueOffsets ? children : children.map((child) => child && slice(child, from * size, rows * size));
  return Object.assign(piece, { children: inner });
}

/** Cuts columns wherever any of them starts a chunk. */
function blocksOf({ columns, numRows }: Source): Block[] {
  const cuts = [...new Set([0, numRows, ...columns.flatMap(({ starts }) => starts)])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, i) => {
    const pieces: Data[] = [];
    for (const column of columns) {
      column.each(cuts[i], end, (data, from, to) => {
        pieces.push(to - from === data.length ? data : slice(data, from, to - from));
      });
    }
    return { rows: end - cuts[i], columns: pieces };
  });
}

/** Reads any input. Plain values take their types from `schema`, if there is one. */
export function readInput(scope: Scope, input: TableLike, schema?: Schema): Input {
  const matching = schema && readMatching(input, schema);
  if (matching) return matching;
  const source = run(scope, readSource(scope, input, schema && plainTypes(input, schema.fields)));
  return { fields: source.columns.map(({ field }) => field), metadata: source.metadata, blocks: blocksOf(source) };
}

/** Whether an input has neither columns nor rows, and so says nothing of a schema. */
export function isBlank({ fields, blocks }: Input): boolean {
  return fields.length === 0 && blocks.every(({ rows }) => rows === 0);
}

/** `ours`, with each Null in it replaced by what `theirs` has there. */
function fillNulls(ours: DataType, theirs: DataType = new Null()): DataType {
  if (ours.typeId === Type.Null) return adoptType(theirs, 'A column');
  if (ours.typeId !== theirs.typeId || !hasNullType((ours as AnyType).dictionary ?? ours)) return ours;
  if (ours.typeId === Type.Dictionary) {
    const { dictionary, indices, id, isOrdered } = ours as AnyType;
    return dictionaryType(fillNulls(dictionary, (theirs as AnyType).dictionary), indices, id, isOrdered);
  }
  const children = ours.children.map((field, i) => {
    const type = fillNulls(field.type, theirs.children[i]?.type);
    return withType(field, type, field.nullable || field.typeId === Type.Null);
  });
  return withChildren(ours, children);
}

function holdsNulls(name: string, data: Data): boolean {
  return data.length > 0 && (data.typeId === Type.Null || (data.typeId !== Type.Union && hasNulls(name, data)));
}

/**
 * `input` in the order of `fields`, or SCHEMA_MISMATCH. The result's fields are `fields` itself if those hold it.
 * Unless they are `fixed`, a column of the Null type takes the input's type, and one that meets a null turns nullable.
 */
export function conform(input: Input, fields: readonly Field[], fixed: boolean): Input {
  let { blocks } = input;
  let changed: Field[] | undefined;
  if (input.fields !== fields) {
    const order = matchNames(input.fields, fields, 'The block');
    blocks = blocks.map(({ rows, columns }) => ({ rows, columns: order.map((place) => columns[place]) }));
    fields.forEach((field, i) => {
      const { type } = input.fields[order[i]];
      if (fitsType(type, field.type)) return;
      const filled = fillNulls(field.type, type);
      if (fixed || !fitsType(type, filled)) {
        const mend = fitsType(type, filled) ? 'Give the column its type from the start' : 'Cast it';
        fail(
          'SCHEMA_MISMATCH',
          `The block has ${show(field.name)} as ${type}, but ${field.type} was expected. ${mend}.`,
        );
      }
      changed ??= [...fields];
      changed[i] = withType(field, filled, true);
    });
  }
  for (let i = 0; i < fields.length; i++) {
    const field = (changed ?? fields)[i];
    if (field.nullable || !blocks.some(({ columns }) => holdsNulls(field.name, columns[i]))) continue;
    if (fixed) fail('SCHEMA_MISMATCH', `The block has nulls in ${show(field.name)}, which is not nullable.`);
    changed ??= [...fields];
    changed[i] = withType(field, field.type, true);
  }
  return changed || blocks !== input.blocks ? { fields: changed ?? fields, metadata: input.metadata, blocks } : input;
}
