// A table's layout, read for use.

import { Type } from 'apache-arrow/enum';
import type { Schema } from 'apache-arrow/schema';
import type { Table } from 'apache-arrow/table';
import { Binary, type DataType, Float64, Utf8 } from 'apache-arrow/type';
import { Vector } from 'apache-arrow/vector';
import { fail, show, showAll } from '../../base/errors.js';
import { findColumn } from '../../base/names.js';
import { fromScalars } from '../../column/plain/from-values.js';
import { compareScalars, type Scalar, scalarAt } from '../../column/plain/scalars.js';
import type { TableLike } from '../../column/table/table-like.js';
import { toTable } from '../../column/table/to-table.js';
import type { Scope } from '../../engine/scope.js';
import { compareKeys, type Key } from '../../keys/order.js';
import { RangeRouter } from '../../route/range-router.js';
import { TabletRouter } from '../../route/tablet-router.js';
import { familyOf, valueType } from '../../types/traits.js';
import { decodeSchema } from './blocks.js';
import type { ColumnTest } from './conditions.js';
import type { Ranging, RemoteSide, StoredIndex, StoredLayout } from './messages.js';

/** The name of a table's first index. */
export const BASE = 'base';
/** The most tablets in one index. A read of them all is one request each. */
const MAX_TABLETS = 1024;

/** Refuses an index of too many tablets. */
export function checkTablets(count: number): void {
  if (count > MAX_TABLETS) fail('LIMIT_EXCEEDED', `That makes ${count} tablets, and an index may have ${MAX_TABLETS}.`);
}

/** Keys as one Vector for each column. */
export function keyColumns(types: readonly DataType[], keys: readonly Key[]): Vector[] {
  return types.map((type, i) => {
    const values = keys.map((key) => key[i]);
    return new Vector([fromScalars(values, type)]);
  });
}

/** A type of boundary that holds every value of a key column, so that a tablet can be cut at any of them. */
function boundaryType(name: string, columnType: DataType): DataType {
  const type = valueType(columnType);
  const family = familyOf(type);
  if (!family || family === 'null') fail('TYPE_MISMATCH', `Column ${show(name)} is ${type}, which cannot be a key.`);
  if (family === 'text' || family === 'bytes') return family === 'text' ? new Utf8() : new Binary();
  return type.typeId === Type.Float ? new Float64() : type;
}

/** Checks a new index against the schema, and converts its boundaries to the types of its columns. */
export function defineIndex(schema: Schema, name: string, keys: readonly string[], given?: RangeRouter): Ranging {
  const types = keys.map((key) => boundaryType(key, findColumn(schema.fields, key, 'the table').type));
  if (!given) return { keys, ranges: RangeRouter.of(types, []).toJSON() };
  checkTablets(given.size);
  if (given.space.types.length !== keys.length) {
    const counts = `has ${keys.length} keys (${showAll(keys)}), but its boundaries have ${given.space.types.length}`;
    fail('INVALID_ARGUMENT', `Index ${show(name)} ${counts}.`);
  }
  given.space.check(keys.map((key, i) => ({ name: key, type: types[i] })));
  const columns = keyColumns(given.space.types, given.space.keys).map((column, i) => {
    const { batches } = toTable({ [keys[i]]: column }, { types: { [keys[i]]: types[i] } });
    return batches.flatMap(({ data }) =>
      Array.from({ length: data.length }, (_, row) => scalarAt(data.children[0], row)),
    );
  });
  const boundaries = columns[0].map((_, row) => columns.map((values) => values[row]));
  return { keys, ranges: RangeRouter.of(types, boundaries).toJSON() };
}

/** Splits rows by key ranges. */
export class Splitter {
  readonly keys: readonly string[];
  readonly ranges: RangeRouter;
  readonly #router: TabletRouter;

  constructor({ keys, ranges }: Ranging) {
    this.keys = keys;
    this.ranges = RangeRouter.fromJSON(ranges);
    this.#router = new TabletRouter({ keys, indexes: { [BASE]: { ranges: this.ranges } } });
  }

  /** The rows of each range that has any. */
  split({ budget }: Scope, rows: TableLike): { tablet: number; rows: Table }[] {
    return this.#router.splitWithin(budget, rows);
  }
}

/**
 * Whether a key from `low` up to, but not including, `high` may pass the tests of each key column. It is taken to equal
 * each given end in the columns before `column`. An end that is undefined does not bound it.
 */
function rangeMayPass(tests: readonly ColumnTest[][], column: number, low?: Key, high?: Key): boolean {
  if (!low && !high) return true;
  if (column === tests.length) return !high;
  const [from, to] = [low?.[column], high?.[column]];
  const has = (value: Scalar | undefined): boolean =>
    value !== undefined && tests[column].every(({ values, nulls }) => (value === null ? nulls : values.has(value)));
  if (from !== undefined && to !== undefined && compareScalars(from, to) === 0) {
    return has(from) && rangeMayPass(tests, column + 1, low, high);
  }
  // Null is the least value, so it lies between the ends only where there is no lower one.
  const between = ({ values, nulls }: ColumnTest): boolean =>
    (nulls && !low) || values.hasBetween(from ?? undefined, to);
  return (
    (to !== null && tests[column].every(between)) ||
    (has(from) && rangeMayPass(tests, column + 1, low)) ||
    (has(to) && rangeMayPass(tests, column + 1, undefined, high))
  );
}

/** One index, in one version of the layout. */
export class Index extends Splitter {
  readonly name: string;
  readonly version: number;
  readonly tablets: readonly string[];
  readonly #added: number | undefined;

  constructor(stored: StoredIndex, version: number) {
    super(stored);
    this.name = stored.name;
    this.version = version;
    this.tablets = stored.tablets;
    this.#added = stored.added;
  }

  /** Whether `other` is this index, in any version, and not one that had or took its name. */
  is(other: Index): boolean {
    return this.name === other.name && this.#added === other.#added;
  }

  /** Whether a tablet's range may have a row that passes every test. */
  mayPass(tablet: number, tests: readonly ColumnTest[]): boolean {
    const { keys } = this.ranges.space;
    const byKey = this.keys.map((key) => tests.filter(({ column }) => column === key));
    return rangeMayPass(byKey, 0, keys[tablet - 1], keys[tablet]);
  }

  /** The tablets here that hold what `tablet` held in an `older` version. Boundaries are only ever added. */
  successors(older: Index, tablet: number): number[] {
    const startOf = (boundary: Key | undefined, otherwise: number): number =>
      boundary ? this.ranges.space.keys.findIndex((key) => compareKeys(key, boundary) === 0) + 1 : otherwise;
    const { keys } = older.ranges.space;
    return [...this.tablets.keys()].slice(startOf(keys[tablet - 1], 0), startOf(keys[tablet], this.tablets.length));
  }
}

/** One version of a table's layout. */
export class Layout {
  readonly stored: StoredLayout;
  readonly version: number;
  /** The table with no rows. */
  readonly empty: Table;
  readonly indexes: readonly Index[];

  constructor(stored: StoredLayout) {
    this.stored = stored;
    this.version = stored.version;
    this.empty = decodeSchema(stored.schema);
    this.indexes = stored.indexes.map((index) => new Index(index, stored.version));
  }

  /** The index called `name`. */
  index(name: string): Index {
    const names = this.indexes.map((index) => index.name);
    return (
      this.indexes[names.indexOf(name)] ??
      fail('INVALID_ARGUMENT', `There is no index ${show(name)}. The indexes are: ${showAll(names)}.`)
    );
  }
}

/** A test of whether a tablet may have keys `within` a range. The two may have boundaries of different types. */
export function overlapping({ ranges, range }: RemoteSide['within']): (index: Index, tablet: number) => boolean {
  const ours = RangeRouter.fromJSON(ranges);
  const place = (router: RangeRouter, { space }: RangeRouter, boundary: number): number =>
    router.route(keyColumns(space.types, [space.keys[boundary]]))[0];
  return ({ ranges: theirs }, tablet) =>
    (range === 0 || place(theirs, ours, 0) <= tablet) && (tablet === 0 || place(ours, theirs, tablet - 1) <= range);
}
