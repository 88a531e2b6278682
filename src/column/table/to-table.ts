import type { RecordBatch } from 'apache-arrow/recordbatch';
import type { Table } from 'apache-arrow/table';
import type { DataType } from 'apache-arrow/type';
import { show } from '../../base/errors.js';
import { checkOptions, OBJECT } from '../../base/options.js';
import { Context } from '../../engine/context.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { adoptType } from '../../types/traits.js';
import { makeTable } from '../arrow/batches.js';
import type { Source } from '../arrow/chunked.js';
import { Frame } from '../frame.js';
import { gatherBatch, schemaOf } from '../gather.js';
import { readSource } from './source.js';
import type { TableLike } from './table-like.js';

/** A source as a checked Table of the peer's classes, with one dictionary in each column. It shares what it can. */
export function* assemble(scope: Scope, source: Source): Work<Table> {
  const frame = Frame.of(scope, source);
  const schema = yield* schemaOf(frame);
  const cuts = [...new Set([0, frame.numRows, ...source.columns.flatMap(({ starts }) => starts)])].sort(
    (a, b) => a - b,
  );
  const batches: RecordBatch[] = [];
  for (let i = 0; i === 0 || i < cuts.length - 1; i++) {
    batches.push(yield* gatherBatch(scope, frame.slice(cuts[i], cuts[i + 1] ?? 0), schema));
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
  return new Context().run((scope) => tableFrom(scope, input, types));
}
