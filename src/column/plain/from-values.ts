// Plain values to Arrow Data of any type that is asked for. It checks and converts them, and build-data.ts lays them out.

import { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import { Field } from 'apache-arrow/schema';
import { type DataType, Struct } from 'apache-arrow/type';
import { float64ToUint16 } from 'apache-arrow/util/math';
import { Vector } from 'apache-arrow/vector';
import { toBase64 } from '../../runtime/base64.js';
import {
  type AnyType,
  dictionaryType,
  familyOf,
  intType,
  isDense,
  isLarge,
  isView,
  layoutOf,
  numericOf,
  widthOf,
} from '../../types/traits.js';
import { INLINE_BYTES } from '../arrow/chunked.js';
import { indicesFor } from '../shape.js';
import {
  buildData,
  bytesData,
  finish,
  isNull,
  numberData,
  type Refuse,
  refuseIn,
  shortcutFor,
  storeScalar,
} from './build-data.js';
import { kindOf } from './infer.js';
import type { toUnits } from './parse.js';
import { type Scalar, toScalar } from './scalars.js';

/** The parts of an interval as `toRows` names them, by its unit. */
export const INTERVAL_PARTS = [['months'], ['days', 'milliseconds'], ['months', 'days', 'nanoseconds']];

function intervalData(type: AnyType, values: readonly unknown[], refuse: Refuse): Data {
  const parts = INTERVAL_PARTS[type.unit].map((name, i) => new Field(name, intType(true, i < 2 ? 32 : 64)));
  const stride = widthOf(type) / 4;
  const body = new Int32Array(values.length * stride);
  buildExactly(values, new Struct(parts), refuse).children.forEach((part, place) => {
    const size = place < 2 ? 1 : 2;
    new Int32Array(part.values.buffer).forEach((word, i) => {
      body[Math.floor(i / size) * stride + place + (i % size)] = word;
    });
  });
  return finish(type, values, undefined, body);
}

/** Each value goes to the first member that holds it exactly. */
function unionData(type: AnyType, values: readonly unknown[], refuse: Refuse): Data {
  const holds = (member: Field, value: unknown): unknown => {
    try {
      return buildExactly([value], member.type, refuse);
    } catch {
      return false;
    }
  };
  const members = values.map((value) => type.children.findIndex((member) => holds(member, value)));
  if (members.includes(-1)) refuse(members.indexOf(-1), values[members.indexOf(-1)], type);
  // Every member has a place for every row, which a dense union allows too.
  const children = type.children.map((member, place) =>
    buildExactly(
      values.map((value, i) => (members[i] === place ? value : null)),
      member.type,
      refuse,
    ),
  );
  const typeIds = Int8Array.from(members, (place) => type.typeIds[place]);
  const offsets = isDense(type) ? Int32Array.from(members.keys()) : undefined;
  return new Data(type, 0, values.length, 0, [offsets, undefined, undefined, typeIds], children);
}

function dictionaryData(type: AnyType, values: readonly unknown[], refuse: Refuse): Data {
  const codeOf = new Map<unknown, number>();
  const firsts: number[] = [];
  const needsParsing = (familyOf(type) ?? 'text') !== 'text';
  const codes = values.map((value, i) => {
    if (isNull(value)) return null;
    // Two Dates, or two ways to write a decimal, are one entry.
    const scalar = needsParsing ? toScalar(value, type) : value;
    if (scalar === undefined) refuse(i, value, type.dictionary);
    const key = Object.is(scalar, -0) ? codeOf : scalar instanceof Uint8Array ? toBase64(scalar) : scalar;
    if (!codeOf.has(key)) codeOf.set(key, firsts.push(i) - 1);
    return BigInt(codeOf.get(key) as number);
  });
  const entries = firsts.map((i) => values[i]);
  const dictionary = new Vector([buildExactly(entries, type.dictionary, (i, ...rest) => refuse(firsts[i], ...rest))]);
  const { length, nullCount, buffers, type: indices } = fromScalars(codes, indicesFor(type.indices, entries.length));
  return new Data(dictionaryType(type.dictionary, indices, type.id), 0, length, nullCount, buffers, [], dictionary);
}

/** The digits of a whole number that a float holds with room to spare. */
const SURE_DIGITS = 15;

/** The same as {@link shortcutFor}, which also reads the text of short decimals. */
function shortcutWithText(type: AnyType): (value: unknown) => unknown {
  const { width, scale } = numericOf(type);
  const wholeDigits = Math.min(type.precision, SURE_DIGITS) - scale;
  if (type.typeId !== Type.Decimal || width < 8 || scale < 0 || wholeDigits < 1) return shortcutFor(type);
  const [short, factor] = [new RegExp(`^-?\\d{1,${wholeDigits}}(\\.\\d{0,${scale}})?$`), 10 ** scale];
  return (value) => typeof value === 'string' && short.test(value) && Math.round(Number(value) * factor);
}

function viewsOf({ type, length, nullCount, nullBitmap, valueOffsets, values: bytes }: Data): Data {
  const views = new Uint8Array(length * 16);
  const words = new Int32Array(views.buffer);
  for (let i = 0; i < length; i++) {
    const [start, size] = [valueOffsets[i], valueOffsets[i + 1] - valueOffsets[i]];
    words[4 * i] = size;
    views.set(bytes.subarray(start, start + (size > INLINE_BYTES ? 4 : size)), 16 * i + 4);
    if (size > INLINE_BYTES) words[4 * i + 3] = start;
  }
  return new Data(type, 0, length, nullCount, [undefined, views, nullBitmap], [], undefined, [bytes]);
}

/** Data with 32-bit offsets, in the form that its type asks for. */
function reshape(data: Data): Data {
  if (isView(data.type)) return viewsOf(data);
  return isLarge(data.type)
    ? Object.assign(data, { valueOffsets: BigInt64Array.from(data.valueOffsets, BigInt) })
    : data;
}

/** Data of a flat type that has a family, from its scalars. */
export function fromScalars(scalars: readonly Scalar[], type: DataType): Data {
  const family = familyOf(type);
  if (family === 'text' || family === 'bytes') return reshape(bytesData(scalars, type));
  if (layoutOf(type) !== 'fixed') return buildData(scalars, type, refuseIn('', 0));
  const body = new type.ArrayType(new ArrayBuffer(scalars.length * widthOf(type)));
  scalars.forEach((scalar, i) => {
    const stored = typeof scalar === 'number' && body.BYTES_PER_ELEMENT === 2 ? float64ToUint16(scalar) : scalar;
    if (stored !== null) storeScalar(body, i, body.length / scalars.length, stored as number | bigint);
  });
  return finish(type, scalars, undefined, body);
}

/** A list's or a map's value as an array of its items, or undefined if it is neither. */
function itemsOf(value: unknown, type: AnyType): unknown {
  if (type.typeId === Type.Map && (value instanceof Map || kindOf(value) === 'object')) {
    const [key, item] = type.children[0].type.children;
    const entries = value instanceof Map ? [...value] : Object.entries(value as object);
    return entries.map((entry) => ({ [key.name]: entry[0], [item.name]: entry[1] }));
  }
  const { length } = value as ArrayLike<unknown>;
  return kindOf(value) === 'array' && (type.listSize ?? length) === length ? value : undefined;
}

/** How a value that is not null becomes one of its type's kind. That gives undefined for a value that does not fit. */
function converterFor(type: AnyType): (value: unknown) => unknown {
  if (familyOf(type))
    return (value) => (type.typeId === Type.Bool && typeof value === 'boolean' ? value : toScalar(value, type));
  if (type.typeId !== Type.Struct) return (value) => itemsOf(value, type);
  const names = new Set(type.children.map(({ name }) => name));
  const isKnown = ([name, item]: [string, unknown]): boolean => names.has(name) || isNull(item);
  return (value) => (kindOf(value) === 'object' && Object.entries(value as object).every(isKnown) ? value : undefined);
}

/** Data of any type, from values that it can hold exactly. */
export function buildExactly(values: readonly unknown[], anyType: DataType, refuse: Refuse): Data {
  const type = anyType as AnyType;
  const [layout, family] = [layoutOf(type), familyOf(type)];
  if (layout === 'codes') return dictionaryData(type, values, refuse);
  if (layout === 'union') return unionData(type, values, refuse);
  if (type.typeId === Type.Interval) return intervalData(type, values, refuse);
  if (family === 'text') return reshape(buildData(values, type, refuse));
  const isHalf = type.typeId === Type.Float && widthOf(type) === 2;
  if (layout === 'fixed' && family !== 'bytes' && !isHalf) {
    return numberData(values, type, refuse, shortcutWithText(type), toScalar as typeof toUnits);
  }
  const convert = converterFor(type);
  const converted: unknown[] = new Array(values.length);
  for (let i = 0; i < values.length; i++) {
    converted[i] = isNull(values[i]) ? null : (convert(values[i]) ?? refuse(i, values[i], type));
  }
  return family ? fromScalars(converted as Scalar[], type) : reshape(buildData(converted, type, refuse, buildExactly));
}

/** Data of `type` with exactly these values, or TYPE_MISMATCH. The first of them is row `firstRow` of column `name`. */
export function fromValues(values: readonly unknown[], type: DataType, name: string, firstRow = 0): Data {
  return buildExactly(values, type, refuseIn(name, firstRow));
}
