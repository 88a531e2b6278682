import type { Data } from 'apache-arrow/data';
import { IntervalUnit, Type } from 'apache-arrow/enum';
import type { Field } from 'apache-arrow/schema';
import type { DataType } from 'apache-arrow/type';
import { DEFAULT_MAX_MEMORY } from '#platform';
import { fail } from '../../base/errors.js';
import { toBase64 } from '../../runtime/base64.js';
import { type AnyType, familyOf, isDense, layoutOf, MS_PER_DAY, numericOf, valueType } from '../../types/traits.js';
import type { TableLike } from '../table/table-like.js';
import { toTable } from '../table/to-table.js';
import { CYCLE_SECONDS } from './parse.js';
import { entryAt, isValidAt, type Scalar, scalarAt } from './scalars.js';

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

function floorDivide(value: bigint, divisor: bigint): [quotient: bigint, remainder: bigint] {
  const remainder = ((value % divisor) + divisor) % divisor;
  return [(value - remainder) / divisor, remainder];
}

/** ISO 8601 with no zone, for a count of seconds over ten to the `scale`. It reaches years that Date does not. */
function isoText(units: bigint, scale: number): string {
  const [seconds, fraction] = floorDivide(units, 10n ** BigInt(scale));
  const [cycles, rest] = floorDivide(seconds, CYCLE_SECONDS);
  const date = new Date(Number(rest) * 1000);
  const year = date.getUTCFullYear() + Number(cycles) * 400;
  const digits = String(Math.abs(year));
  const yearText =
    year >= 0 && year <= 9999 ? digits.padStart(4, '0') : (year < 0 ? '-' : '+') + digits.padStart(6, '0');
  return `${yearText}${date.toISOString().slice(4, 19)}.${String(fraction).padStart(Math.max(scale, 3), '0')}`;
}

function decimalText(units: bigint, scale: number): string {
  if (scale <= 0) return String(units * 10n ** BigInt(-scale));
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

function integerValue(value: bigint): number | string {
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

/** A scalar in the form that `toRows` gives it. */
export function plainValue(scalar: Scalar, anyType: DataType): unknown {
  const type = valueType(anyType);
  if (scalar instanceof Uint8Array) return familyOf(type) === 'text' ? decoder.decode(scalar) : toBase64(scalar);
  if (typeof scalar !== 'bigint') return scalar;
  if (type.typeId === Type.Decimal) return decimalText(scalar, type.scale);
  if (type.typeId === Type.Timestamp) return isoText(scalar, numericOf(type).scale) + (type.timezone ? 'Z' : '');
  if (type.typeId !== Type.Date) return integerValue(scalar);
  const text = isoText(numericOf(type).scale === 0 ? scalar * BigInt(MS_PER_DAY) : scalar, 3);
  return text.replace('T00:00:00.000', '');
}

function intervalAt({ type, values, stride }: Data, index: number): object {
  const [first, second, low, high] = values.subarray(index * stride, (index + 1) * stride);
  const { unit } = type as AnyType;
  if (unit === IntervalUnit.YEAR_MONTH) return { months: first };
  if (unit === IntervalUnit.DAY_TIME) return { days: first, milliseconds: second };
  return { months: first, days: second, nanoseconds: integerValue((BigInt(high) << 32n) + BigInt(low >>> 0)) };
}

/** The fields' names, with `_2`, `_3` and so on added to repeats, so that no property hides another. */
function distinctNames(fields: readonly Field[]): string[] {
  const taken = new Set(fields.map(({ name }) => name));
  const seen = new Set<string>();
  return fields.map(({ name }) => {
    let free = name;
    for (let count = 2; seen.has(name) && taken.has(free); count++) free = `${name}_${count}`;
    seen.add(name);
    taken.add(free);
    return free;
  });
}

type Reader = (index: number) => unknown;
/** Counts bytes of JavaScript values, before they are made. */
type Charge = (bytes: number) => void;

/** What is counted for a place in an array or object, and for an object itself. Engines need this or more. */
const [SLOT_BYTES, OBJECT_BYTES] = [8, 16];

/** The elements `read` gives for `length` indices from `start`. */
function readMany(read: Reader, start: number, length: number, charge: Charge): unknown[] {
  charge(length * SLOT_BYTES);
  return Array.from({ length }, (_, i) => read(start + i));
}

function listReader(data: Data, charge: Charge): Reader {
  const { valueOffsets, stride, children } = data;
  const startOf = (index: number): number => (valueOffsets ? Number(valueOffsets[index]) : index * stride);
  const items = (read: Reader, index: number): unknown[] =>
    readMany(read, startOf(index), startOf(index + 1) - startOf(index), charge);
  if (data.typeId === Type.Map && familyOf(children[0].children[0].type) === 'text') {
    const [key, value] = children[0].children.map((child) => readerOf(child, charge));
    return (index) => Object.fromEntries(items((i) => [key(i), value(i)], index) as [string, unknown][]);
  }
  const read = readerOf(children[0], charge);
  return (index) => items(read, index);
}

function validReader(data: Data, charge: Charge): Reader {
  const type = data.type as AnyType;
  switch (layoutOf(type)) {
    case 'list':
    case 'fixedList':
      return listReader(data, charge);
    case 'codes': {
      const readers = new Map(data.dictionary?.data.map((part) => [part, readerOf(part, charge)]));
      return (index) => {
        const [part, entry] = entryAt(data, index);
        return readers.get(part)?.(entry);
      };
    }
    case 'struct': {
      const readers = data.children.map((child) => readerOf(child, charge));
      const names = distinctNames(type.children);
      return (index) => Object.fromEntries(names.map((name, i) => [name, readers[i](index)]));
    }
    case 'union': {
      const readers = data.children.map((child) => readerOf(child, charge));
      return (index) =>
        readers[type.typeIds.indexOf(data.typeIds[index])](isDense(type) ? Number(data.valueOffsets[index]) : index);
    }
  }
  if (type.typeId === Type.Interval) return (index) => intervalAt(data, index);
  return (index) => {
    const scalar = scalarAt(data, index);
    if (scalar instanceof Uint8Array) charge(scalar.length);
    return plainValue(scalar, type);
  };
}

function readerOf(data: Data, charge: Charge): Reader {
  const read = validReader(data, charge);
  return (index) => (isValidAt(data, index) ? read(index) : null);
}

/**
 * Turns a table into plain objects that are safe for `JSON.stringify`. A 64-bit integer is a number where that is exact
 * and a string otherwise, a decimal is a string, dates and instants are ISO strings, and bytes are base64.
 * Rows that would take more than the default `maxMemory` are LIMIT_EXCEEDED.
 */
export function toRows(table: TableLike): Record<string, unknown>[] {
  const { batches, numRows, numCols } = toTable(table);
  // A few bytes of Arrow can stand for billions of nulls or repeats, and a full heap ends the process.
  let left = DEFAULT_MAX_MEMORY;
  const charge: Charge = (bytes) => {
    left -= bytes;
    if (left >= 0) return;
    fail('LIMIT_EXCEEDED', `These rows need more than ${DEFAULT_MAX_MEMORY} bytes. Give toRows a slice at a time.`);
  };
  charge(numRows * (OBJECT_BYTES + numCols * SLOT_BYTES));
  return batches.flatMap(
    ({ data }) => readMany(readerOf(data, charge), 0, data.length, charge) as Record<string, unknown>[],
  );
}
