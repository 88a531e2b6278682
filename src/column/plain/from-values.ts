// Plain values to Arrow Data, without Arrow's Builders, which generate code.
import { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import { Field } from 'apache-arrow/schema';
import { type DataType, Struct } from 'apache-arrow/type';
import { float64ToUint16 } from 'apache-arrow/util/math';
import { Vector } from 'apache-arrow/vector';
import { fail, show } from '../../base/errors.js';
import { bitmapBytes } from '../../engine/scope.js';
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
import { MAX_OFFSET } from '../arrow/store.js';
import { indicesFor } from '../shape.js';
import { kindOf } from './infer.js';
import { type Scalar, toScalar } from './scalars.js';

/** Reports that the value at `index`, or `part` of it, is not of `type`. */
type Refuse = (index: number, part: unknown, type: DataType) => never;

const encoder = new TextEncoder();

/** A property of a plain object, and never one that every object inherits. */
export function ownValue(object: unknown, key: string): unknown {
  return object !== null && object !== undefined && Object.hasOwn(object, key) ? (object as never)[key] : undefined;
}

function isNull(value: unknown): value is null | undefined {
  return value === null || value === undefined;
}

/** A bitmap of the values that are neither null nor `unset`, and how many they are. */
function bitmapOf(values: readonly unknown[], unset?: false): [set: number, bitmap: Uint8Array] {
  const bitmap = new Uint8Array(bitmapBytes(values.length));
  let set = 0;
  for (let i = 0; i < values.length; i++) {
    if (isNull(values[i]) || values[i] === unset) continue;
    bitmap[i >>> 3] |= 1 << (i & 7);
    set++;
  }
  return [set, bitmap];
}

/** Data with the nulls of `values`, and the other buffers given. */
function finish(
  type: DataType,
  values: readonly unknown[],
  offsets?: unknown,
  body?: unknown,
  children?: Data[],
): Data {
  const [valid, bitmap] = bitmapOf(values);
  const buffers = [offsets, body, valid < values.length ? bitmap : new Uint8Array(0)] as unknown as Data['buffers'];
  return new Data(type, 0, values.length, values.length - valid, buffers, children);
}

function offsetsOf(type: DataType, lengths: readonly number[]): Int32Array | BigInt64Array {
  const offsets = new Int32Array(lengths.length + 1);
  for (let i = 0, end = 0; i < lengths.length; i++) {
    end += lengths[i];
    if (end > MAX_OFFSET) fail('LIMIT_EXCEEDED', 'Plain values hold more than 2 GiB in one piece of a column.');
    offsets[i + 1] = end;
  }
  return isLarge(type) ? BigInt64Array.from(offsets, BigInt) : offsets;
}

function viewsOf(type: DataType, values: readonly unknown[], bytes: Uint8Array, lengths: readonly number[]): Data {
  const views = new Uint8Array(values.length * 16);
  const words = new Int32Array(views.buffer);
  for (let i = 0, start = 0; i < lengths.length; start += lengths[i++]) {
    words[4 * i] = lengths[i];
    views.set(bytes.subarray(start, start + (lengths[i] > 12 ? 4 : lengths[i])), 16 * i + 4);
    if (lengths[i] > 12) words[4 * i + 3] = start;
  }
  return Object.assign(finish(type, values, undefined, views), { variadicBuffers: [bytes] });
}

function bytesData(type: DataType, values: readonly unknown[], bytes: Uint8Array, lengths: readonly number[]): Data {
  return isView(type) ? viewsOf(type, values, bytes, lengths) : finish(type, values, offsetsOf(type, lengths), bytes);
}

/** Encodes all the strings in one call, which is many times quicker than a call for each. */
function textData(type: DataType, values: readonly unknown[], refuse: Refuse): Data {
  const lengths: number[] = new Array(values.length);
  for (let i = 0; i < values.length; i++) {
    const value = values[i] ?? '';
    lengths[i] = typeof value === 'string' ? value.length : refuse(i, value, type);
  }
  const joined = values.join('');
  const bytes = encoder.encode(joined);
  for (let i = 0; bytes.length > joined.length && i < values.length; i++) {
    const text = (values[i] ?? '') as string;
    lengths[i] = text.isWellFormed() ? utf8Length(text) : refuse(i, text, type);
  }
  return bytesData(type, values, bytes, lengths);
}

function utf8Length(text: string): number {
  let length = text.length;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    // Each half of a surrogate pair makes two of its four bytes.
    if (unit >= 0x80) length += unit < 0x800 || (unit & 0xf800) === 0xd800 ? 1 : 2;
  }
  return length;
}

/** Data of a flat type that has a family, from its scalars. */
export function fromScalars(scalars: readonly Scalar[], type: DataType): Data {
  const layout = layoutOf(type);
  if (layout === 'null') return new Data(type, 0, scalars.length, scalars.length);
  if (layout === 'bits') return finish(type, scalars, undefined, bitmapOf(scalars, false)[1]);
  if (layout === 'bytes' || type.typeId === Type.FixedSizeBinary) {
    const parts = scalars as readonly (Uint8Array | null)[];
    const lengths = parts.map((part) => (type as AnyType).byteWidth ?? part?.length ?? 0);
    const bytes = new Uint8Array(lengths.reduce((total, length) => total + length, 0));
    for (let i = 0, start = 0; i < parts.length; start += lengths[i++]) bytes.set(parts[i] ?? [], start);
    return layout === 'bytes' ? bytesData(type, scalars, bytes, lengths) : finish(type, scalars, undefined, bytes);
  }
  const body = new type.ArrayType(new ArrayBuffer(scalars.length * widthOf(type)));
  for (let i = 0; i < scalars.length; i++) storeScalar(body, i, body.length / scalars.length, scalars[i]);
  return finish(type, scalars, undefined, body);
}

/** Writes a number or a bigint as row `i` of `body`, where a row has `stride` elements. */
function storeScalar(body: Data['values'], i: number, stride: number, scalar: Scalar): void {
  if (typeof scalar === 'number') body[i] = body.BYTES_PER_ELEMENT === 2 ? float64ToUint16(scalar) : scalar;
  else if (typeof scalar !== 'bigint') return;
  else if (body.BYTES_PER_ELEMENT === 8) body[i] = scalar;
  else
    for (let limb = 0; limb < stride; limb++)
      body[i * stride + limb] = Number(BigInt.asUintN(32, scalar >> BigInt(32 * limb)));
}

/** The digits of a whole number that a float holds with room to spare. */
const SURE_DIGITS = 15;

/** For the usual values of a type, gives what is stored, as a number or a bigint. For the rest it gives anything else. */
function shortcutFor(type: AnyType): (value: unknown) => unknown {
  const { typeId } = type;
  const { width, scale } = numericOf(type);
  if (typeId === Type.Int || (typeId === Type.Float && width > 2)) return (value) => value;
  if (typeId === Type.Timestamp && scale === 3) return (value) => value instanceof Date && value.getTime();
  const wholeDigits = Math.min(type.precision, SURE_DIGITS) - scale;
  if (typeId !== Type.Decimal || width < 8 || scale < 0 || wholeDigits < 1) return () => undefined;
  const [short, factor] = [new RegExp(`^-?\\d{1,${wholeDigits}}(\\.\\d{0,${scale}})?$`), 10 ** scale];
  return (value) => typeof value === 'string' && short.test(value) && Math.round(Number(value) * factor);
}

/** Numbers and times. The usual values are stored directly, and only the rest go through exact arithmetic. */
function numberData(type: AnyType, values: readonly unknown[], refuse: Refuse): Data {
  const { float, signed, width } = numericOf(type);
  const body = new type.ArrayType(new ArrayBuffer(values.length * width));
  const words = width >= 8 && !float ? new Int32Array(body.buffer) : undefined;
  const [shortcut, stride] = [shortcutFor(type), width / 4];
  for (let i = 0; i < values.length; i++) {
    if (isNull(values[i])) continue;
    const stored = shortcut(values[i]) as number;
    if (typeof stored === (words ? 'bigint' : 'number')) {
      body[i] = stored;
      if (body[i] === stored) continue;
    } else if (words && Number.isSafeInteger(stored) && (signed || stored >= 0)) {
      words[i * stride] = stored;
      words[i * stride + 1] = Math.floor(stored / 2 ** 32);
      for (let word = 2; stored < 0 && word < stride; word++) words[i * stride + word] = -1;
      continue;
    }
    storeScalar(body, i, body.length / values.length, toScalar(values[i], type) ?? refuse(i, values[i], type));
  }
  return finish(type, values, undefined, body);
}

/** The parts of an interval as `toRows` names them, by its unit. */
export const INTERVAL_PARTS = [['months'], ['days', 'milliseconds'], ['months', 'days', 'nanoseconds']];

function intervalData(type: AnyType, values: readonly unknown[], refuse: Refuse): Data {
  const parts = INTERVAL_PARTS[type.unit].map((name, i) => new Field(name, intType(true, i < 2 ? 32 : 64)));
  const stride = widthOf(type) / 4;
  const body = new Int32Array(values.length * stride);
  structData(new Struct(parts), values, refuse).children.forEach((part, place) => {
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
      return build([value], member.type, refuse);
    } catch {
      return false;
    }
  };
  const members = values.map((value) => type.children.findIndex((member) => holds(member, value)));
  if (members.includes(-1)) refuse(members.indexOf(-1), values[members.indexOf(-1)], type);
  // Every member has a place for every row, which a dense union allows too.
  const children = type.children.map((member, place) =>
    build(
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
  const dictionary = new Vector([build(entries, type.dictionary, (i, ...rest) => refuse(firsts[i], ...rest))]);
  const { length, nullCount, buffers, type: indices } = fromScalars(codes, indicesFor(type.indices, entries.length));
  return new Data(dictionaryType(type.dictionary, indices, type.id), 0, length, nullCount, buffers, [], dictionary);
}

function listData(type: AnyType, values: readonly unknown[], refuse: Refuse): Data {
  const [{ type: itemType }] = type.children;
  const items: unknown[] = [];
  const owners: number[] = [];
  const lengths = values.map((value, i) => {
    let list = (value ?? new Array(type.listSize ?? 0)) as ArrayLike<unknown>;
    if (type.typeId === Type.Map && (list instanceof Map || kindOf(list) === 'object')) {
      const [{ name: keyName }, { name: valueName }] = itemType.children;
      const entries = list instanceof Map ? [...list] : Object.entries(list);
      list = entries.map(([key, item]) => ({ [keyName]: key, [valueName]: item }));
    }
    if (kindOf(list) !== 'array' || (type.listSize ?? list.length) !== list.length) refuse(i, value, type);
    for (let item = 0; item < list.length; item++) owners[items.push(list[item]) - 1] = i;
    return list.length;
  });
  const child = build(items, itemType, (i, ...rest) => refuse(owners[i], ...rest));
  return finish(type, values, layoutOf(type) === 'list' ? offsetsOf(type, lengths) : undefined, undefined, [child]);
}

function structData(type: DataType, values: readonly unknown[], refuse: Refuse): Data {
  const names = new Set(type.children.map(({ name }) => name));
  values.forEach((value, i) => {
    if (isNull(value)) return;
    const fits =
      kindOf(value) === 'object' && Object.entries(value).every(([key, item]) => names.has(key) || isNull(item));
    if (!fits) refuse(i, value, type);
  });
  const children = type.children.map((field) =>
    build(
      values.map((value) => ownValue(value, field.name)),
      field.type,
      refuse,
    ),
  );
  return finish(type, values, undefined, undefined, children);
}

function build(values: readonly unknown[], type: DataType, refuse: Refuse): Data {
  const layout = layoutOf(type);
  if (layout === 'codes') return dictionaryData(type as AnyType, values, refuse);
  if (layout === 'list' || layout === 'fixedList') return listData(type as AnyType, values, refuse);
  if (layout === 'struct') return structData(type, values, refuse);
  if (familyOf(type) === 'text') return textData(type, values, refuse);
  if (layout === 'union') return unionData(type as AnyType, values, refuse);
  if (type.typeId === Type.Interval) return intervalData(type as AnyType, values, refuse);
  if (layout === 'fixed' && familyOf(type) !== 'bytes') return numberData(type as AnyType, values, refuse);
  const scalars: Scalar[] = new Array(values.length);
  for (let i = 0; i < values.length; i++) {
    const value = values[i] ?? null;
    const isReady = value === null || (layout === 'bits' && typeof value === 'boolean');
    scalars[i] = isReady ? (value as Scalar) : (toScalar(value, type) ?? refuse(i, value, type));
  }
  return fromScalars(scalars, type);
}

/** Data of `type` with exactly these values, or TYPE_MISMATCH. The first of them is row `firstRow` of column `name`. */
export function fromValues(values: readonly unknown[], type: DataType, name: string, firstRow = 0): Data {
  return build(values, type, (index, part, wanted) =>
    fail(
      'TYPE_MISMATCH',
      `Column ${show(name)} has ${show(part)} in row ${firstRow + index}, which ${wanted} cannot hold exactly.`,
    ),
  );
}
