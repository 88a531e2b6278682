// Reads the values of flat columns for `toRows`. `plainValue` defines the results, with bigints and one call of the
// text decoder for each value. The readers here give the same for the usual values without either.
import type { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import type { Field } from 'apache-arrow/schema';
import { type AnyType, numericOf } from '../../types/traits.js';
import { isUuid } from '../../types/uuid.js';
import { INTERVAL_PARTS } from './from-values.js';
import { decimalText, decoder, integerValue, plainValue } from './plain-value.js';
import { scalarAt } from './scalars.js';

/** Gives the value of a row that is not null. */
export type Reader = (index: number) => unknown;

/** How one call reads. */
export interface Reading {
  readonly int64: 'auto' | 'string' | 'bigint';
  /** Counts bytes of JavaScript values, before they are made. */
  charge(bytes: number): void;
}

/** Text is decoded about this many bytes at a time. A string cut from those may keep them all alive. */
const TEXT_WINDOW_BYTES = 2 ** 14;
const SECONDS_PER_DAY = 86_400;
/** The most days whose text a column remembers. */
const KNOWN_DAYS = 2 ** 16;
const INT64_FORMS = { auto: integerValue, string: String, bigint: BigInt };

function uuidText(bytes: Uint8Array): string {
  let text = '';
  for (const byte of bytes) text += (byte + 256).toString(16).slice(1);
  return text.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function intervalAt({ type, values, stride }: Data, index: number, { int64 }: Reading): object {
  const [first, second, low, high] = values.subarray(index * stride, (index + 1) * stride);
  const parts = [first, second, stride > 2 && INT64_FORMS[int64]((BigInt(high) << 32n) + BigInt(low >>> 0))];
  return Object.fromEntries(INTERVAL_PARTS[(type as AnyType).unit].map((name, i) => [name, parts[i]]));
}

/** Whether `toRows` gives a type's values as 64-bit integers. */
function isInt64({ typeId, values }: Data): boolean {
  return [Type.Int, Type.Time, Type.Duration].includes(typeId) && values.BYTES_PER_ELEMENT === 8;
}

/** Reads any flat type, in any order. */
export function exactReader(data: Data, field: Field, reading: Reading): Reader {
  if (data.typeId === Type.Interval) return (index) => intervalAt(data, index, reading);
  if (isInt64(data)) return (index) => INT64_FORMS[reading.int64](data.values[index]);
  const uuid = isUuid(field);
  return (index) => {
    const scalar = scalarAt(data, index);
    if (!(scalar instanceof Uint8Array)) return plainValue(scalar, data.type);
    reading.charge(scalar.length);
    return uuid ? uuidText(scalar) : plainValue(scalar, data.type);
  };
}

/** Reads integers of 64 bits or more as numbers, with NaN for one that a number does not hold exactly. */
function numberReader({ type, values }: Data): (index: number) => number {
  const words = new Int32Array(values.buffer, values.byteOffset, values.byteLength / 4);
  const { signed, width } = numericOf(type);
  const stride = width / 4;
  return (index) => {
    const high = words[index * stride + 1];
    for (let word = 2; word < stride; word++) if (words[index * stride + word] !== high >> 31) return Number.NaN;
    const low = words[index * stride];
    // A small integer needs no box on the heap, if it is not made by floating-point arithmetic.
    if (high === low >> 31 && (signed || low >= 0)) return low;
    const value = high * 2 ** 32 + (low >>> 0);
    return Number.isSafeInteger(value) && (signed || high >= 0) ? value : Number.NaN;
  };
}

/** For each of `offsets`, its place in the decoded text. Undefined if one lies within a character. */
function placesInText(bytes: Uint8Array, offsets: Int32Array): Int32Array | undefined {
  const places = new Int32Array(offsets.length);
  for (let i = 1, place = 0; i < offsets.length; i++) {
    if (offsets[i] > offsets[i - 1] && (bytes[offsets[i - 1]] & 0xc0) === 0x80) return undefined;
    for (let at = offsets[i - 1]; at < offsets[i]; at++)
      place += bytes[at] >= 0xf0 ? 2 : (bytes[at] & 0xc0) === 0x80 ? 0 : 1;
    places[i] = place;
  }
  return places;
}

/** Reads Utf8 in ascending order, by decoding many values at once and cutting up the string. */
function textReader({ values, valueOffsets, length }: Data, exact: Reader, { charge }: Reading): Reader {
  let [first, end, text] = [0, 0, ''];
  let places: Int32Array | undefined;
  return (index) => {
    if (index >= end) {
      [first, end] = [index, index + 1];
      while (end < length && valueOffsets[end + 1] - valueOffsets[first] < TEXT_WINDOW_BYTES) end++;
      const offsets: Int32Array = valueOffsets.subarray(first, end + 1);
      const bytes = values.subarray(offsets[0], offsets[end - first]);
      charge(bytes.length);
      text = decoder.decode(bytes);
      // U+FFFD may stand for any number of bytes that are not UTF-8.
      places =
        text.length === bytes.length ? offsets : text.includes('\ufffd') ? undefined : placesInText(values, offsets);
    }
    if (!places) return exact(index);
    return text.slice(places[index - first] - places[0], places[index - first + 1] - places[0]);
  };
}

/** Gives the date of a day since 1970. `exact` prints the row, which it does once for each day. */
function dayPrinter(exact: Reader): (day: number, index: number) => string {
  const known = new Map<number, string>();
  return (day, index) => {
    let text = known.get(day);
    if (text === undefined) {
      if (known.size === KNOWN_DAYS) known.clear();
      [text] = (exact(index) as string).split('T');
      known.set(day, text);
    }
    return text;
  };
}

function instantReader(data: Data, exact: Reader): Reader {
  const { scale } = numericOf(data.type);
  const zone = (data.type as AnyType).timezone ? 'Z' : '';
  const [perSecond, unitsAt, dayText] = [10 ** scale, numberReader(data), dayPrinter(exact)];
  const [perDay, bigPerDay] = [SECONDS_PER_DAY * perSecond, BigInt(SECONDS_PER_DAY * perSecond)];
  const tens = (value: number): number => 48 + Math.floor(value / 10);
  const ones = (value: number): number => 48 + (value % 10);
  return (index) => {
    const units = unitsAt(index);
    const isLarge = Number.isNaN(units);
    let rest = isLarge ? Number(data.values[index] % bigPerDay) : units % perDay;
    let day = isLarge ? Number(data.values[index] / bigPerDay) : (units - rest) / perDay;
    if (rest < 0) [rest, day] = [rest + perDay, day - 1];
    const seconds = Math.floor(rest / perSecond);
    const [h, m, s] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
    const time = String.fromCharCode(84, tens(h), ones(h), 58, tens(m), ones(m), 58, tens(s), ones(s), 46);
    const fraction = String(rest - seconds * perSecond).padStart(scale || 3, '0');
    return dayText(day, index) + time + fraction + zone;
  };
}

/** Reads any flat type, in ascending order. */
export function flatReader(data: Data, field: Field, reading: Reading): Reader {
  const { typeId, values, offset } = data;
  const exact = exactReader(data, field, reading);
  if (typeId === Type.Utf8) return textReader(data, exact, reading);
  if (typeId === Type.Timestamp) return instantReader(data, exact);
  if (typeId === Type.Bool) return (index) => ((values[(offset + index) >>> 3] >> ((offset + index) & 7)) & 1) === 1;
  if (![Type.Int, Type.Float, Type.Decimal, Type.Date, Type.Time, Type.Duration].includes(typeId)) return exact;
  const { float, width, scale } = numericOf(data.type);
  if (typeId === Type.Date) {
    const dayText = dayPrinter(exact);
    return width === 4 ? (index) => dayText(values[index], index) : exact;
  }
  if (typeId === Type.Decimal ? width < 8 : float && width === 2) return exact;
  if (float || width < 8) return (index) => values[index];
  if (typeId !== Type.Decimal && reading.int64 !== 'auto') return exact;
  const numberAt = numberReader(data);
  return (index) => {
    const value = numberAt(index);
    return Number.isNaN(value) ? exact(index) : typeId === Type.Decimal ? decimalText(value, scale) : value;
  };
}
