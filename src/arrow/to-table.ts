import type { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import type { RecordBatch } from 'apache-arrow/recordbatch';
import { Schema } from 'apache-arrow/schema';
import type { Table } from 'apache-arrow/table';
import type { DataType } from 'apache-arrow/type';
import { show } from '../errors.js';
import { checkOptions, OBJECT } from '../options.js';
import type { Scope } from '../wasm/scope.js';
import { runAlone, type Work } from '../wasm/work.js';
import { makeBatch, makeTable } from './batches.js';
import type { TableLike } from './input.js';
import type { Shape } from './resident.js';
import { shapeOf } from './shape.js';
import { share } from './share.js';
import { readSource, type Source } from './source.js';
import { adoptType, withType } from './types.js';

/** A source as a checked Table of the peer's classes, with one dictionary in each column. It shares what it can. */
export function* assemble(scope: Scope, { columns, numRows, metadata }: Source): Work<Table> {
  const shapes: Shape[] = [];
  for (const column of columns) shapes.push(yield* shapeOf(scope, column));
  const fields = columns.map(({ field }, i) =>
    withType(field, shapes[i].type, field.nullable || field.typeId === Type.Null),
  );
  const schema = new Schema(fields, metadata);
  const cuts = [...new Set([0, numRows, ...columns.flatMap(({ starts }) => starts)])].sort((a, b) => a - b);
  const batches: RecordBatch[] = [];
  for (let i = 0; i === 0 || i < cuts.length - 1; i++) {
    const [start, end = 0] = [cuts[i], cuts[i + 1]];
    const pieces: Data[] = [];
    for (const [index, column] of columns.entries())
      pieces.push(yield* share(scope, shapes[index], column, start, end));
    batches.push(makeBatch(schema, end - start, pieces));
    yield 0;
  }
  return makeTable(schema, batches);
}

/** Any input as a checked Table. */
export function* tableFrom(scope: Scope, input: TableLike, types?: ReadonlyMap<string, DataType>): Work<Table> {
  return yield* assemble(scope, yield* readSource(scope, input, types));
}

/**
 * Turns any input into an Arrow Table, without generating code. Plain values are typed from all of their column,
 * unless `types` names it: then each converts to that type exactly, or it is TYPE_MISMATCH.
 */
export function toTable(input: TableLike, options?: { types?: Record<string, DataType> }): Table {
  checkOptions('toTable', options, { types: OBJECT });
  const entries = Object.entries(options?.types ?? {});
  const types = new Map(entries.map(([name, type]) => [name, adoptType(type, `The entry ${show(name)} of types`)]));
  return runAlone(undefined, (scope) => tableFrom(scope, input, types));
}
