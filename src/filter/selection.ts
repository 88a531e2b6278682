import type { Data } from 'apache-arrow/data';
import type { Field } from 'apache-arrow/schema';
import { Schema } from 'apache-arrow/schema';
import { filterModule } from '#kernels/filter';
import { Chunked } from '../column/arrow/chunked.js';
import { load } from '../column/arrow/load.js';
import { offsetsOf } from '../column/cast/cast-column.js';
import { Frame } from '../column/frame.js';
import { gatherBatches } from '../column/gather.js';
import { fromScalars } from '../column/plain/from-values.js';
import type { Resident } from '../column/resident.js';
import { flatShape } from '../column/shape.js';
import { at, type Ptr, type Scope } from '../engine/scope.js';
import type { Work } from '../engine/work.js';
import { canonicalValues, comparedAs } from '../keys/values.js';
import { familyOf, numericOf } from '../types/traits.js';
import type { Condition } from './where.js';

/** The orders of assembly/filter.ts. */
const [SIGNED, UNSIGNED, FLOAT, BYTES] = [0, 1, 2, 3];
/** The rows tested in one kernel call, and the most in one filtered batch. */
const STEP_ROWS = 2 ** 16;
/** The share of `maxMemory` that one step copies into the arena. */
const MEMORY_SHARE = 1 / 16;

/** A column in the form that the kernel compares. */
function compared(scope: Scope, column: Resident): { order: number; width: number; values: Ptr; offsets: Ptr } {
  const family = familyOf(column.shape.type);
  if (family === 'text' || family === 'bytes') {
    return { order: BYTES, width: 0, values: column.values, offsets: offsetsOf(scope, column) };
  }
  const type = comparedAs(column.shape.type);
  const { float, signed, width } = numericOf(type);
  const { values } = canonicalValues(scope, column, type);
  return { order: float ? FLOAT : signed ? SIGNED : UNSIGNED, width, values, offsets: 0 };
}

/** Consecutive rows of gathered columns. */
export interface Gathered {
  readonly rows: number;
  readonly columns: Data[];
}

/** The rows of one row group that have passed every condition so far. */
export class Selection {
  readonly #scope: Scope;
  readonly #rows: number;
  /** A byte for each row. */
  readonly #keep: Ptr;

  constructor(scope: Scope, rows: number) {
    this.#scope = scope;
    this.#rows = rows;
    this.#keep = scope.filled(rows, 1);
  }

  /** Whether any row is kept (1), or any is dropped (0). */
  has(state: 0 | 1): boolean {
    return this.#scope.arena.bytes.subarray(this.#keep, at(this.#keep, this.#rows, 1)).includes(state);
  }

  /** Drops the rows whose value in `data` fails `condition`. */
  *narrow({ field, values: set }: Condition, data: Data): Work<void> {
    const scope = this.#scope.child();
    const shape = flatShape(field.name, field.type);
    const points = compared(
      scope,
      yield* load(scope, shape, new Chunked(field, [fromScalars(set.points, field.type)])),
    );
    const accepts = scope.copyOf(set.accepts);
    const column = new Chunked(field, [data]);
    const scratch = scope.child();
    for (const [start, end] of this.#steps([column])) {
      const piece = yield* load(scratch, shape, column, start, end);
      const { order, width, values, offsets } = compared(scratch, piece);
      const keep = at(this.#keep, start, 1);
      scope
        .use(filterModule)
        .keepAccepted(
          order,
          width,
          values,
          offsets,
          piece.validity,
          end - start,
          points.values,
          points.offsets,
          set.points.length,
          accepts,
          keep,
        );
      scratch.close();
      yield end - start;
    }
    scope.close();
  }

  /** The kept rows of some columns. */
  *gather(fields: readonly Field[], data: Data[]): Work<Gathered[]> {
    if (!this.has(0)) return [{ rows: this.#rows, columns: data }];
    const columns = fields.map((field, i) => new Chunked(field, [data[i]]));
    const frame = Frame.of(this.#scope, { columns, numRows: this.#rows });
    const pieces: Gathered[] = [];
    const scratch = this.#scope.child();
    for (const [start, end] of this.#steps(columns)) {
      const ptr = scratch.alloc((end - start) * 4);
      const rows = scratch.use(filterModule).keptRows(at(this.#keep, start, 1), end - start, ptr);
      const kept = yield* frame.slice(start, end).take(scratch, { ptr, rows, padded: false });
      for (const batch of rows > 0 ? yield* gatherBatches(scratch, kept, new Schema([...fields])) : []) {
        pieces.push({ rows: batch.numRows, columns: batch.data.children });
      }
      scratch.close();
    }
    return pieces;
  }

  *#steps(columns: readonly Chunked[]): Generator<[start: number, end: number]> {
    const rowBytes = 4 + columns.reduce((sum, column) => sum + column.bytes(), 0) / this.#rows;
    const step = Math.min(STEP_ROWS, Math.ceil((this.#scope.budget.maxMemory * MEMORY_SHARE) / rowBytes));
    for (let start = 0; start < this.#rows; start += step) yield [start, Math.min(this.#rows, start + step)];
  }
}
