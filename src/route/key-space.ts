import { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import { type DataType, Int32, Null } from 'apache-arrow/type';
import { routeModule } from '#kernels/route';
import { ArrowJoinError, fail, show } from '../base/errors.js';
import { MAX_KEY_COLUMNS } from '../base/limits.js';
import { Chunked } from '../column/arrow/chunked.js';
import { load } from '../column/arrow/load.js';
import { entriesOf } from '../column/cast/cast-column.js';
import { readColumn } from '../column/plain/read-plain.js';
import type { Resident, Shape } from '../column/resident.js';
import { shapeOf } from '../column/shape.js';
import { isVector } from '../column/table/table-like.js';
import { codeIndices, takeValues } from '../column/take.js';
import { at, type Ptr, type Scope } from '../engine/scope.js';
import type { Work } from '../engine/work.js';
import type { Key } from '../keys/order.js';
import { familyOf, valueType, withType } from '../types/traits.js';
import { comparable } from '../types/widen.js';
import type { Chunk, Tally } from './digits.js';
import { type Plan, planSearch } from './plan.js';
import type { Workspace } from './tree.js';

/** The most ranges in one key space. */
const MAX_RANGES = 2 ** 20;

/** Refuses a router past the stated limits. */
export function checkRanges(columns: number, ranges: number): void {
  if (columns === 0) fail('INVALID_ARGUMENT', 'A RangeRouter needs at least one key column.');
  if (columns > MAX_KEY_COLUMNS) {
    fail('LIMIT_EXCEEDED', `The key has ${columns} columns, and the limit is ${MAX_KEY_COLUMNS}.`);
  }
  if (ranges > MAX_RANGES) fail('LIMIT_EXCEEDED', `That makes ${ranges} ranges, and the limit is ${MAX_RANGES}.`);
}

/** The most rows in a chunk. More would spill a chunk's words from the L2 cache; fewer would add time on the host. */
const CHUNK_ROWS = 2 ** 14;
/** A chunk of long keys is cut down to about this size. */
const CHUNK_BYTES = 2 ** 20;

/** Gets the ranges of `rows` rows from row `start` on, as 32-bit words that last until it returns. */
type Visit = (ranges: Ptr, start: number, rows: number) => void;

function chunkEnd(columns: readonly Chunked[], start: number): number {
  const rows = Math.min(CHUNK_ROWS, columns[0].length - start);
  const bytes = columns.reduce((total, column) => total + column.bytes(start, start + rows), 0);
  return start + Math.ceil(rows / Math.max(1, bytes / CHUNK_BYTES));
}

/** Searches a dictionary's entries, and returns the address of their results. */
function* searchEntries({ scope, place }: Workspace, tally: Tally, entries: Chunked, column: number): Work<Ptr> {
  const shape = yield* shapeOf(scope, entries);
  const results = scope.alloc(entries.length * 4);
  for (let start = 0; start < entries.length; ) {
    const scratch = scope.child();
    const rows = chunkEnd([entries], start) - start;
    const columns: Resident[] = [];
    columns[column] = yield* load(scratch, shape, entries, start, start + rows);
    const { ptr } = tally.read({ scope: scratch, place, rows, columns });
    scope.arena.bytes.copyWithin(at(results, start), ptr, at(ptr, rows));
    scratch.close();
    start += rows;
    yield rows;
  }
  return results;
}

/** Reads a key column. Plain values keep their own type where it compares with `type`, and otherwise convert to it. */
export function* readKeyColumn(scope: Scope, name: string, input: unknown, type: DataType): Work<Chunked> {
  if (isVector(input)) return yield* readColumn(scope, name, input);
  try {
    const column = yield* readColumn(scope, name, input);
    if (comparable(column.type, type)) return column;
  } catch (error) {
    if (!(error instanceof ArrowJoinError && error.code === 'TYPE_MISMATCH')) throw error;
  }
  return yield* readColumn(scope, name, input, type);
}

/** Key types and ascending boundaries, with the searches prepared for them so far. */
export class KeySpace {
  readonly types: readonly DataType[];
  readonly keys: readonly Key[];
  readonly #plans = new Map<string, Plan>();

  constructor(types: readonly DataType[], keys: readonly Key[]) {
    this.types = types;
    this.keys = keys;
  }

  /** Refuses columns, one for each type, that do not compare with the boundaries. */
  check(columns: readonly { name: string; type: DataType }[]): void {
    columns.forEach(({ name, type }, i) => {
      if (comparable(type, this.types[i])) return;
      const problem = `Column ${show(name)} is ${type}, which does not compare with boundaries of ${this.types[i]}`;
      fail('TYPE_MISMATCH', `${problem}. Cast the column, or make ranges of its type.`);
    });
  }

  /** Finds the range of each row, a chunk at a time. The columns have one length. */
  *locate(outer: Scope, input: readonly Chunked[], visit: Visit): Work<void> {
    this.check(input);
    const columns = input.map((column, i) => this.#typed(column, i));
    const plan = this.#planFor(columns.map(({ type }) => type));
    const scope = outer.child();
    const placed = new Map<ArrayBufferView, Ptr>();
    const place = (table: ArrayBufferView): Ptr => {
      if (!placed.has(table)) placed.set(table, scope.copyOf(table));
      return placed.get(table) as Ptr;
    };
    const shapes: Shape[] = [];
    const results: Ptr[] = [];
    for (const [i, column] of columns.entries()) {
      shapes.push(yield* shapeOf(scope, column));
      const { dictionary } = shapes[i];
      if (!dictionary) continue;
      const entries = entriesOf(column, dictionary.values);
      results[i] = yield* searchEntries({ scope, place }, plan.entries[i] as Tally, entries, i);
    }
    for (let start = 0; start < columns[0].length; ) {
      const scratch = scope.child();
      const rows = chunkEnd(columns, start) - start;
      const loaded: Resident[] = [];
      for (const [i, column] of columns.entries()) {
        const resident = yield* load(scratch, shapes[i], column, start, start + rows);
        loaded.push(resident);
        const tally = plan.entries[i];
        if (!tally) continue;
        resident.values = yield* takeValues(scratch, results[i], 4, codeIndices(scratch, resident));
        if (resident.validity) scope.use(routeModule).fillNulls(resident.values, rows, resident.validity, tally.ofNull);
      }
      const chunk: Chunk = { scope: scratch, place, rows, columns: loaded };
      visit(plan.ranges.read(chunk).ptr, start, rows);
      scratch.close();
      start += rows;
      yield rows;
    }
    scope.close();
  }

  /** A column of the Null type as nulls of a type that can be searched. */
  #typed(column: Chunked, index: number): Chunked {
    if (familyOf(column.type) !== 'null') return column;
    const type = this.types[index].typeId === Type.Null ? new Int32() : this.types[index];
    return new Chunked(withType(column.field, type), [new Data(new Null(), 0, column.length, column.length)]);
  }

  #planFor(columnTypes: readonly DataType[]): Plan {
    const name = columnTypes.map((type) => `${type.typeId} ${valueType(type)} ${valueType(type).bitWidth}`).join();
    let plan = this.#plans.get(name);
    if (!plan) {
      plan = planSearch(this.types, this.keys, columnTypes);
      this.#plans.set(name, plan);
    }
    return plan;
  }
}
