// Splits a table's rows by range: a counting sort of their numbers, and then a gather for each range.
import type { RecordBatch } from 'apache-arrow/recordbatch';
import type { Table } from 'apache-arrow/table';
import { makeBatch, makeTable } from '../arrow/batches.js';
import { Chunked } from '../arrow/chunked.js';
import { gatherSome } from '../arrow/gather.js';
import { groupRows } from '../arrow/groups.js';
import { load } from '../arrow/load.js';
import type { Resident } from '../arrow/resident.js';
import { shapeOf } from '../arrow/shape.js';
import { withType } from '../arrow/types.js';
import { at, type Ptr, type Scope } from '../wasm/scope.js';
import type { Work } from '../wasm/work.js';
import type { KeySpace } from './key-space.js';

/** The most rows in one output batch. */
const BATCH_ROWS = 2 ** 16;

/** A table that any number of key spaces can split. It is copied into the arena once, when one first does. */
export class Scatter {
  readonly columns: readonly Chunked[];
  readonly #scope: Scope;
  readonly #table: Table;
  #resident: Resident[] | undefined;

  /** `table` is what `assemble` made. */
  constructor(scope: Scope, table: Table) {
    this.#scope = scope;
    this.#table = table;
    this.columns = table.schema.fields.map((field, i) => {
      const chunks = table.batches.map(({ data }) => data.children[i]);
      return new Chunked(withType(field, chunks[0]?.type ?? field.type), chunks);
    });
  }

  /** The rows of each range that has any, in their order. */
  *split(space: KeySpace, keys: readonly Chunked[]): Work<[range: number, rows: Table][]> {
    const scope = this.#scope.child();
    const { numRows } = this.#table;
    const size = space.keys.length + 1;
    const ranges = scope.alloc(numRows * 4);
    yield* space.locate(scope, keys, (found, start, rows) => {
      scope.arena.bytes.copyWithin(at(ranges, start), found, at(found, rows));
    });
    const { bounds, rows: order, largest } = yield* groupRows(scope, ranges, numRows, size);
    const parts: [number, Table][] = [];
    if (largest < numRows) {
      scope.free(ranges);
      for (let range = 0; range < size; range++) {
        const [start, end] = [scope.word(bounds, range), scope.word(bounds, range + 1)];
        if (end > start) parts.push([range, yield* this.gather(order, start, end)]);
      }
    } else if (numRows > 0) parts.push([scope.word(ranges), this.#table]);
    scope.close();
    return parts;
  }

  /** The rows whose numbers are words [start, end) at `order`. */
  *gather(order: Ptr, start: number, end: number): Work<Table> {
    const { schema } = this.#table;
    const indices = { ptr: order, rows: end, padded: false };
    const picks = (yield* this.#load()).map((column) => ({ column, indices }));
    const batches: RecordBatch[] = [];
    for (let row = start; row < end; ) {
      const { rows, columns } = yield* gatherSome(this.#scope, picks, row, Math.min(end, row + BATCH_ROWS));
      batches.push(makeBatch(schema, rows, columns));
      row += rows;
    }
    return makeTable(schema, batches);
  }

  *#load(): Work<Resident[]> {
    if (!this.#resident) {
      this.#resident = [];
      for (const column of this.columns) {
        this.#resident.push(yield* load(this.#scope, yield* shapeOf(this.#scope, column), column));
      }
    }
    return this.#resident;
  }
}
