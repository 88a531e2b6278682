// Joining pieces end to end: resident columns, and the frames that an operator must keep beyond their own lifetime.

import type { Data } from 'apache-arrow/data';
import { type Field, Schema } from 'apache-arrow/schema';
import { at, bitmapBytes, type Ptr, type Scope } from '../engine/scope.js';
import type { Work } from '../engine/work.js';
import { reserve } from './arrow/append.js';
import { Chunked, rangeBytes } from './arrow/chunked.js';
import { BaseColumn, type Deferred } from './base-column.js';
import { Frame } from './frame.js';
import { FrameColumn } from './frame-column.js';
import { gatherBatches } from './gather.js';
import { Resident, type Shape } from './resident.js';
import type { Indices } from './take.js';

/** Appends a flat resident column to another of the same shape, whose blocks `scope` owns. */
export function appendResident(scope: Scope, to: Resident, from: Resident): void {
  const { layout, width } = to.shape;
  const { length } = to;
  const rows = from.length;
  if (rows === 0) return;
  const bytes = layout === 'bytes' ? scope.word(from.offsets, rows) : 0;
  reserve(scope, to, rows, bytes);
  if (layout === 'bytes') {
    scope.copy(to.values + scope.word(to.offsets, length), from.values, bytes);
    scope.copy(at(to.offsets, length + 1), at(from.offsets, 1), rows * 4);
    scope.kernels.rebaseOffsets(at(to.offsets, length), rows, 0);
  } else if (layout === 'bits') scope.kernels.appendBits(from.values, 0, rows, to.values, length, false);
  else scope.copy(at(to.values, length, width), from.values, rows * width);
  if (from.validity || to.validity) {
    const existed = to.validity !== 0;
    to.validity = scope.grow(to.validity, bitmapBytes(length + rows));
    if (!existed) scope.fill(to.validity, bitmapBytes(length), 0xff);
    scope.kernels.appendBits(from.validity, 0, rows, to.validity, length, true);
  }
  to.length += rows;
}

/** Keeps the rows of many frames, and gives them back as one. */
export interface RowKeeper {
  readonly rows: number;
  append(frame: Frame): Work<void>;
  /** All the rows so far. The frame lives as long as the keeper's scope. */
  frame(): Work<Frame>;
}

/** Keeps copies of the values, outside the arena. */
export class FrameBuffer implements RowKeeper {
  rows = 0;
  /** The bytes that the copies take. */
  bytes = 0;
  readonly #scope: Scope;
  readonly #schema: Schema;
  readonly #chunks: Data[][];

  /** It keeps the columns that have the names of `fields`. The copies are charged to a step of `scope`. */
  constructor(scope: Scope, fields: readonly Field[]) {
    this.#scope = scope.step();
    this.#schema = new Schema([...fields]);
    this.#chunks = fields.map(() => []);
  }

  *append(frame: Frame): Work<void> {
    if (frame.numRows === 0) return;
    const { budget } = this.#scope;
    const before = budget.held - this.bytes;
    for (const { data } of yield* gatherBatches(this.#scope, frame.pick(this.#schema.fields), this.#schema)) {
      for (const [i, column] of data.children.entries()) this.#chunks[i].push(column);
      this.bytes += rangeBytes(data, 0, data.length);
    }
    // Buffers that it shares with a stream's batches are not copied, but they too now stay in memory.
    this.#scope.hold(Math.max(0, before + this.bytes - budget.held));
    this.rows += frame.numRows;
  }

  *frame(): Work<Frame> {
    yield 0;
    const columns = this.#schema.fields.map((field, i) => new Chunked(field, [...this.#chunks[i]]));
    return Frame.of(this.#scope, { columns, numRows: this.rows });
  }

  /** Lets go of the rows. It can then be filled again. */
  clear(): void {
    this.#scope.close();
    for (const chunks of this.#chunks) chunks.length = 0;
    this.rows = this.bytes = 0;
  }
}

/** Some rows of one window of a table. */
interface SelectedWindow {
  readonly window: readonly [start: number, end: number];
  /** Where its rows start in the selection, and how many there are. */
  readonly first: number;
  readonly rows: number;
}

/**
 * Keeps only the numbers of the rows, for frames that are filtered slices of one table, which outlives them.
 * A column is gathered when it is first read, and one that is never read is never touched.
 */
export class RowSelection implements RowKeeper {
  rows = 0;
  readonly #scope: Scope;
  readonly #fields: readonly Field[];
  readonly #windows: SelectedWindow[] = [];
  #bases: readonly BaseColumn[] | undefined;
  #numbers: Ptr = 0;

  constructor(scope: Scope, fields: readonly Field[]) {
    this.#scope = scope;
    this.#fields = fields;
  }

  *append(frame: Frame): Work<void> {
    const { columns, numRows } = frame.pick(this.#fields);
    if (numRows > 0 && columns.length > 0) {
      const scope = this.#scope;
      const { base, rows, window = [0, base.length] } = columns[0];
      this.#bases = columns.map((column) => column.base);
      this.#numbers = scope.grow(this.#numbers, (this.rows + numRows) * 4);
      const next = at(this.#numbers, this.rows);
      if (rows) scope.kernels.shiftRows(rows.ptr, numRows, window[0], next);
      else scope.kernels.fillSequence(next, numRows, window[0], 1);
      this.#windows.push({ window, first: this.rows, rows: numRows });
    }
    this.rows += numRows;
    yield numRows;
  }

  *frame(): Work<Frame> {
    const columns: FrameColumn[] = [];
    for (const [i, field] of this.#fields.entries()) {
      const base = this.#bases?.[i];
      columns.push(base ? yield* this.#column(field, base) : FrameColumn.of(this.#scope, new Chunked(field, [])));
    }
    return new Frame(columns, this.rows);
  }

  *#column(field: Field, base: BaseColumn): Work<FrameColumn> {
    const shape = yield* base.shape();
    const all: Indices = { ptr: this.#numbers, rows: this.rows, padded: false };
    const whole = new FrameColumn(field, base, undefined, all);
    const deferred: Deferred = {
      length: this.rows,
      bytes: base.rowBytes * this.rows,
      mayBeNull: base.mayBeNull,
      load: (scope) =>
        shape.children.length > 0 || shape.layout === 'null'
          ? whole.read(scope)
          : this.#load(scope, field, base, shape),
      *loadRows(scope, indices) {
        const [{ rows }] = (yield* new Frame([whole], all.rows).take(scope, indices)).columns;
        return yield* base.loadRows(scope, rows as Indices, 0);
      },
    };
    return new FrameColumn(field, new BaseColumn(this.#scope, deferred, base.cache));
  }

  /** Gathers a window at a time, so that the table's other rows are never in the arena all at once. */
  *#load(scope: Scope, field: Field, base: BaseColumn, shape: Shape): Work<Resident> {
    const column = new Resident(shape);
    reserve(scope, column, this.rows);
    const scratch = scope.child();
    for (const { window, first, rows } of this.#windows) {
      const ptr = scratch.alloc(rows * 4);
      scratch.kernels.shiftRows(at(this.#numbers, first), rows, -window[0], ptr);
      appendResident(
        scope,
        column,
        yield* new FrameColumn(field, base, window, { ptr, rows, padded: false }).read(scratch),
      );
      scratch.close();
      yield rows;
    }
    return column;
  }
}
