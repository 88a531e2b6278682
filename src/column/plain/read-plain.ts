// Columns from Vectors, typed arrays, arrays of values and arrays of rows.
import { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import { Field } from 'apache-arrow/schema';
import { type DataType, Null } from 'apache-arrow/type';
import { fail, show } from '../../base/errors.js';
import { MAX_COLUMNS, MAX_ROWS } from '../../base/limits.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { adoptType, fitsType, floatType, intType } from '../../types/traits.js';
import { Chunked, malformed } from '../arrow/chunked.js';
import { castable, castColumn } from '../cast/cast-column.js';
import { isVector } from '../table/table-like.js';
import { fromValues, ownValue } from './from-values.js';
import { kindOf, TypeGuess } from './infer.js';

/** The plain values converted between two checks of the limits, which become one chunk. */
const STEP_ROWS = 2 ** 14;
/** A chunk also ends after this many characters, far below the longest string. */
const STEP_CHARACTERS = 2 ** 24;

/** Whether a call uses the column of this name. A plain column that it does not use is never read. */
export type Uses = (name: string) => boolean;

/** The fields whose type was guessed from plain values. */
export const guessedFields = new WeakSet<Field>();

/** Refuses an input past the stated limits. */
export function checkSize(rows: number, columns: number): void {
  if (rows > MAX_ROWS) fail('LIMIT_EXCEEDED', `An input has ${rows} rows, and the limit is ${MAX_ROWS}.`);
  if (columns > MAX_COLUMNS)
    fail('LIMIT_EXCEEDED', `An input has ${columns} columns, and the limit is ${MAX_COLUMNS}.`);
}

function* readValues(name: string, length: number, valueAt: (row: number) => unknown, known?: DataType): Work<Chunked> {
  let type = known;
  if (!type) {
    const guess = new TypeGuess(name);
    for (let row = 0; row < length; row++) {
      guess.add(valueAt(row), row);
      if (row % STEP_ROWS === STEP_ROWS - 1) yield STEP_ROWS;
    }
    type = guess.type;
  }
  // A dictionary is made in one piece, so that it holds each value once.
  const whole = type.typeId === Type.Dictionary;
  const chunks: Data[] = [];
  for (let row = 0; row < length; ) {
    const values: unknown[] = [];
    for (let characters = 0; row < length && (whole || (values.length < STEP_ROWS && characters < STEP_CHARACTERS)); ) {
      const value = valueAt(row++);
      if (typeof value === 'string') characters += value.length;
      values.push(value);
    }
    chunks.push(fromValues(values, type, name, row - values.length));
    yield values.length;
  }
  const field = new Field(name, type, true);
  if (!known) guessedFields.add(field);
  return new Chunked(field, chunks);
}

/** Stands in for a plain column that the call does not use. */
export function unreadColumn(name: string, length: number): Chunked {
  return new Chunked(new Field(name, new Null(), true), [new Data(new Null(), 0, length, length)]);
}

/** The type of a typed array's elements. */
function elementType(array: ArrayBufferView): DataType | undefined {
  const [, kind, bits] = /(Int|Uint|Float)(\d+)/.exec(Object.prototype.toString.call(array)) ?? [];
  if (!kind) return undefined;
  return kind === 'Float' ? floatType(Number(bits) / 8) : intType(kind === 'Int', Number(bits));
}

/** Reads one column. With a `type`, of the peer's classes, its values convert to that exactly. */
export function* readColumn(scope: Scope, name: string, input: unknown, type?: DataType): Work<Chunked> {
  if (isVector(input)) {
    const column = new Chunked(new Field(name, adoptType(input.type, `Column ${show(name)}`), true), input.data);
    checkSize(column.length, 1);
    if (!input.data.every((data) => fitsType(data.type, column.type))) malformed(name, 'its chunks differ in type');
    return type ? yield* castColumn(scope, column, type) : column;
  }
  const values = input as ArrayLike<unknown>;
  if (typeof input !== 'object' || !Number.isInteger(values?.length) || values.length < 0) {
    fail('INVALID_ARGUMENT', `Column ${show(name)} must be a Vector, a typed array or an array, not ${show(input)}.`);
  }
  checkSize(values.length, 1);
  const own = ArrayBuffer.isView(input) && elementType(input);
  if (own && (!type || (castable(own, type) && type.typeId !== Type.Decimal))) {
    const body = new own.ArrayType(input.buffer, input.byteOffset, values.length);
    const data = new Data(own, 0, values.length, 0, [undefined, body, new Uint8Array(0)]);
    return yield* castColumn(scope, new Chunked(new Field(name, own, true), [data]), type ?? own);
  }
  if (!(0 in values) && values.length > 0 && !Array.isArray(values)) {
    fail('INVALID_ARGUMENT', `Column ${show(name)} has a length but no elements. Convert it to an array or a Vector.`);
  }
  return yield* readValues(name, values.length, (row) => values[row], type);
}

/** Reads rows: a column for each property that any of them has, in the order first seen, then the rest of `types`. */
export function* readRows(
  rows: readonly unknown[],
  types: ReadonlyMap<string, DataType>,
  uses?: Uses,
): Work<Chunked[]> {
  const names = new Set<string>();
  checkSize(rows.length, 0);
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    if (row === null || kindOf(row) !== 'object') {
      fail('INVALID_ARGUMENT', `Row ${index} must be an object with a property for each column, not ${show(row)}.`);
    }
    for (const name of Object.keys(row as object)) names.add(name);
    checkSize(0, names.size);
    if (index % STEP_ROWS === STEP_ROWS - 1) yield STEP_ROWS;
  }
  const columns: Chunked[] = [];
  for (const name of new Set([...names, ...types.keys()])) {
    if (uses?.(name) === false) columns.push(unreadColumn(name, rows.length));
    else columns.push(yield* readValues(name, rows.length, (row) => ownValue(rows[row], name), types.get(name)));
  }
  return columns;
}
