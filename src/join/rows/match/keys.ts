// Reads one key of plain rows, as values that are equal in a Map exactly when `join` calls them equal.
import { fail, show, showAll } from '../../../base/errors.js';
import { type RowBudget, SLOT_BYTES } from '../budget.js';

/** A row of either side. */
export type Row = Record<string, unknown>;
/** A property's name, or a function that gives a row's key. */
export type Key = string | ((row: Row) => unknown);
/** A key in its comparable form. A bigint is one that no number equals, a Date is its time, and bytes are a string. */
export type KeyValue = number | bigint | string | null;

/** Kinds of value that can be compared with one another, in the words that messages use. */
type Family = 'numbers' | 'text' | 'booleans' | 'Dates' | 'bytes';

/** One key of every row of a side. */
export interface KeyColumn {
  readonly key: Key;
  /** Names the side, as in "the left rows". */
  readonly side: string;
  readonly values: readonly KeyValue[];
  /** Undefined if every value is null. */
  readonly family: Family | undefined;
}

/** A key's name, for a message. */
export function showKey(key: Key): string {
  return typeof key === 'string' ? show(key) : 'the key function';
}

function familyOf(value: unknown): Family | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return 'numbers';
  if (typeof value === 'string') return 'text';
  if (typeof value === 'boolean') return 'booleans';
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? undefined : 'Dates';
  return value instanceof Uint8Array ? 'bytes' : undefined;
}

/** How many bytes go to one call of String.fromCharCode, which takes them as arguments. */
const STEP_BYTES = 2 ** 13;

function bytesAsString(bytes: Uint8Array, budget: RowBudget): string {
  budget.charge(bytes.length);
  let text = '';
  for (let at = 0; at < bytes.length; at += STEP_BYTES) {
    const part = bytes.length > STEP_BYTES ? bytes.subarray(at, at + STEP_BYTES) : bytes;
    text += Reflect.apply(String.fromCharCode, undefined, part);
    budget.check(part.length / 4);
  }
  return text;
}

function comparableForm(value: unknown, budget: RowBudget): KeyValue {
  if (typeof value === 'number' || typeof value === 'string') return value;
  if (value instanceof Uint8Array) return bytesAsString(value, budget);
  const number = Number(value);
  if (typeof value !== 'bigint' || Number.isSafeInteger(number)) return number;
  return Number.isFinite(number) && BigInt(number) === value ? number : value;
}

/** Replaces each value with its comparable form, and gives the one family that they must all have. */
function makeComparable(values: unknown[], key: Key, side: string, budget: RowBudget): Family | undefined {
  let family: Family | undefined;
  let firstRow = 0;
  for (let row = 0; row < values.length; ) {
    for (const end = budget.step(row, values.length); row < end; row++) {
      const value = values[row];
      if (value === null || value === undefined) {
        values[row] = null;
        continue;
      }
      const own = familyOf(value);
      if (!own || (family && own !== family)) {
        const problem = own
          ? `but ${family} from row ${firstRow}. Give the key as a function that converts them to one kind`
          : 'which cannot be a key. Use a number, a bigint, a string, a boolean, a valid Date or a Uint8Array';
        fail('TYPE_MISMATCH', `In ${side}, ${showKey(key)} has ${show(value)} in row ${row}, ${problem}.`);
      }
      if (!family) [family, firstRow] = [own, row];
      values[row] = comparableForm(value, budget);
    }
  }
  return family;
}

/** Whether a row has a property: its own, or its class's getter, but never one that every object inherits. */
function hasProperty(row: Row, name: string): boolean {
  return name in Object.prototype ? Object.hasOwn(row, name) : name in row;
}

/** The value of such a property, or undefined. */
export function propertyOf(row: Row, name: string): unknown {
  return hasProperty(row, name) ? row[name] : undefined;
}

function checkSomeRowHas(rows: readonly Row[], name: string, side: string): void {
  if (rows.length === 0 || rows.some((row) => hasProperty(row, name))) return;
  fail(
    'UNKNOWN_COLUMN',
    `None of ${side} has the key ${show(name)}. The first has: ${showAll(Object.keys(rows[0]))}. ` +
      `If the property is optional, give the key as a function, which is not checked: (row) => row[${show(name)}].`,
  );
}

/** Reads `key` from each of `rows`, which must be objects. */
export function readKey(rows: readonly Row[], key: Key, side: string, budget: RowBudget): KeyColumn {
  const { length } = rows;
  budget.charge(length * SLOT_BYTES);
  const values: unknown[] = new Array(length);
  const read: Key = typeof key === 'string' && key in Object.prototype ? (row) => propertyOf(row, key) : key;
  let numbers = 0;
  let strings = 0;
  for (let at = 0; at < length; ) {
    for (const end = budget.step(at, length); at < end; at++) {
      const row = rows[at];
      if (typeof row !== 'object' || row === null) {
        fail('INVALID_ARGUMENT', `Row ${at} of ${side} must be an object, not ${show(row)}.`);
      }
      const value = typeof read === 'string' ? row[read] : read(row);
      if (typeof value === 'number') numbers++;
      else if (typeof value === 'string') strings++;
      values[at] = value;
    }
  }
  let family: Family | undefined;
  if (length > 0 && numbers === length) family = 'numbers';
  else if (length > 0 && strings === length) family = 'text';
  else family = makeComparable(values, key, side, budget);
  if (!family && typeof key === 'string') checkSomeRowHas(rows, key, side);
  return { key, side, values: values as KeyValue[], family };
}

/** Refuses two keys that cannot be compared. */
export function checkFamilies(left: KeyColumn, right: KeyColumn): void {
  if (!left.family || !right.family || left.family === right.family) return;
  fail(
    'TYPE_MISMATCH',
    `Cannot join ${showKey(left.key)} (${left.family}) with ${showKey(right.key)} (${right.family}): ` +
      'give one key as a function that converts it, such as (row) => String(row.id).',
  );
}

/** Refuses text with half of a surrogate pair, as `join` does, since it is no Unicode text. */
export function checkWellFormed({ key, side, values }: KeyColumn, row: number): void {
  const text = values[row] as string;
  if (text.isWellFormed()) return;
  fail(
    'TYPE_MISMATCH',
    `In ${side}, ${showKey(key)} has ${show(text)} in row ${row}, which has half of a surrogate pair. ` +
      'Give the key as a function that calls toWellFormed().',
  );
}
