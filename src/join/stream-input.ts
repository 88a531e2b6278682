import type { Field } from 'apache-arrow/schema';
import type { Table } from 'apache-arrow/table';
import type { DataType } from 'apache-arrow/type';
import { Chunked } from '../arrow/chunked.js';
import { isArrow, type TableLike } from '../arrow/input.js';
import type { Shape } from '../arrow/resident.js';
import { matchNames, readSource, type Source } from '../arrow/source.js';
import { fitsType } from '../arrow/types.js';
import { fail, show } from '../errors.js';
import type { Scope } from '../wasm/scope.js';
import type { Work } from '../wasm/work.js';

/** The most left rows that a stream matches at once, and their share of a small `maxMemory`, at 4 bytes each. */
const PIECE_ROWS = 2 ** 20;
const MEMORY_SHARE = 1 / 8;

/** An item of a stream as the pieces to join: Arrow a batch at a time, so that no two dictionaries are merged. */
export function* piecesOf(item: TableLike, maxMemory: number): Generator<TableLike, void> {
  const tables: readonly unknown[] = Array.isArray(item) ? item : [item];
  if (tables.length === 0 || !tables.every(isArrow)) return yield item;
  const most = Math.max(1, Math.min(PIECE_ROWS, Math.floor((maxMemory * MEMORY_SHARE) / 4)));
  for (const table of tables as Table[]) {
    for (const batch of table.batches?.length ? table.batches : [table]) {
      if (batch.numRows <= most) yield batch;
      else
        for (let row = 0; row < batch.numRows; row += most) yield batch.slice(row, Math.min(batch.numRows, row + most));
    }
  }
}

/** Holds every piece of a stream to the columns of the first. */
export class StreamSchema {
  #first: { fields: Field[]; types: Map<string, DataType>; metadata?: Map<string, string> } | undefined;
  /** Each column's last dictionary and its shape. Batches that share a dictionary share one in the output too. */
  readonly #shapes = new Map<Field, { dictionary: unknown; shape: Shape }>();

  /** A source with the stream's columns and no rows. */
  get empty(): Source {
    const columns = this.#first?.fields.map((field) => new Chunked(field, [])) ?? [];
    return { columns, numRows: 0, metadata: this.#first?.metadata, shapeless: !this.#first };
  }

  *read(scope: Scope, piece: TableLike): Work<Source> {
    const first = this.#first;
    const plain = first && !isArrow(piece);
    const source = yield* readSource(scope, piece, plain ? first.types : undefined);
    if (source.shapeless) return source;
    if (!first) {
      const fields = source.columns.map(({ field }) => field);
      this.#first = { fields, types: new Map(fields.map(({ name, type }) => [name, type])), metadata: source.metadata };
      return source;
    }
    const order = matchNames(source.columns, first.fields, 'A batch of the left stream');
    const columns = first.fields.map((field, i) => {
      const { type, chunks } = source.columns[order[i]];
      return fitsType(type, field.type) ? new Chunked(field, chunks) : changed(field, type);
    });
    return { ...source, columns, metadata: first.metadata };
  }

  /** The shape of a dictionary column, if it has the dictionary that it had last time. */
  knownShape({ field, chunks }: Chunked): Shape | undefined {
    const last = this.#shapes.get(field);
    return last && chunks.every(({ dictionary }) => dictionary === last.dictionary) ? last.shape : undefined;
  }

  remember({ field, chunks }: Chunked, shape: Shape): void {
    if (shape.dictionary && chunks.length === 1) this.#shapes.set(field, { dictionary: chunks[0].dictionary, shape });
  }
}

/** Refuses a column whose type is not what the stream began with. */
export function changed({ name, type }: Field, now: DataType): never {
  return fail(
    'SCHEMA_MISMATCH',
    `Column ${show(name)} of the stream began as ${type}, and is now ${now}. Give every batch the same types, with toTable.`,
  );
}
