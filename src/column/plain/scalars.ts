// Single values on the host, held exactly: for plain input and output, boundaries, filters and messages.
import type { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import type { DataType } from 'apache-arrow/type';
import { float64ToUint16, uint16ToFloat64 } from 'apache-arrow/util/math';
import type { Vector } from 'apache-arrow/vector';
import {
  type AnyType,
  familyOf,
  isView,
  layoutOf,
  MS_PER_DAY,
  numericOf,
  valueType,
  widthOf,
} from '../../types/traits.js';

/**
 * A value of a type that has a family, as it is stored: a number for a Float; a bigint of raw units for an Int, a
 * Decimal or any kind of time; bytes for text and binary; a boolean; or null.
 */
export type Scalar = null | number | bigint | boolean | Uint8Array;

const DECIMAL = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,4}))?$/i;
const encoder = new TextEncoder();

/** `value` times `base` to the `power`, if that is whole. */
export function rescale(value: bigint, power: number, base = 10): bigint | undefined {
  const factor = BigInt(base) ** BigInt(Math.abs(power));
  if (power >= 0) return value * factor;
  return value % factor === 0n ? value / factor : undefined;
}

function parseDecimal(text: string, scale: number): bigint | undefined {
  const [, sign, whole = '', fraction = '', exponent = '0'] = DECIMAL.exec(text) ?? [];
  if (whole + fraction === '') return undefined;
  return rescale(BigInt(sign + whole + fraction), scale - fraction.length + Number(exponent));
}

function toFloat(value: unknown, width: number): number | undefined {
  if (typeof value !== 'number' && typeof value !== 'bigint') return undefined;
  const double = Number(value);
  const stored = width === 8 ? double : width === 4 ? Math.fround(double) : uint16ToFloat64(float64ToUint16(double));
  if (typeof value === 'bigint') return Number.isFinite(stored) && BigInt(stored) === value ? stored : undefined;
  return Object.is(stored, value) ? stored : undefined;
}

function toUnits(value: unknown, type: AnyType, scale: number): bigint | undefined {
  const { typeId } = type;
  if (typeId === Type.Decimal) {
    // A number stands for the digits that it prints as: 0.1 is one tenth.
    const digits = Number.isInteger(value) ? BigInt(value as number) : value;
    const units = ['string', 'number', 'bigint'].includes(typeof digits)
      ? parseDecimal(String(digits), scale)
      : undefined;
    return units !== undefined && String(units).replace('-', '').length <= type.precision ? units : undefined;
  }
  if (typeof value === 'bigint') return value;
  if (typeId !== Type.Timestamp && typeId !== Type.Date)
    return Number.isInteger(value) ? BigInt(value as number) : undefined;
  if (!(value instanceof Date) || Number.isNaN(value.getTime())) return undefined;
  const ms = BigInt(value.getTime());
  return typeId === Type.Date ? rescale(ms, scale - 1, MS_PER_DAY) : rescale(ms, scale - 3);
}

/** A plain value as a scalar of `type`, or undefined unless it converts exactly. */
export function toScalar(value: unknown, anyType: DataType): Scalar | undefined {
  if (value === null || value === undefined) return null;
  const type = valueType(anyType);
  switch (familyOf(type)) {
    case undefined:
    case 'null':
      return undefined;
    case 'bool':
      return typeof value === 'boolean' ? value : undefined;
    case 'text':
      // Encoding would turn every lone surrogate into U+FFFD, and make different strings equal.
      return typeof value === 'string' && value.isWellFormed() ? encoder.encode(value) : undefined;
    case 'bytes':
      return value instanceof Uint8Array && (type.byteWidth ?? value.length) === value.length ? value : undefined;
  }
  const { float, signed, width, scale } = numericOf(type);
  if (float) return toFloat(value, width);
  const units = toUnits(value, type, scale);
  return units !== undefined && (signed ? BigInt.asIntN : BigInt.asUintN)(width * 8, units) === units
    ? units
    : undefined;
}

/** Whether row `index` of checked `data` is not null, by its own bitmap. */
export function isValidAt({ typeId, nullBitmap, offset }: Data, index: number): boolean {
  return typeId !== Type.Null && (!nullBitmap?.length || bitAt(nullBitmap, offset + index));
}

function bitAt(bitmap: Uint8Array, index: number): boolean {
  return ((bitmap[index >>> 3] >> (index & 7)) & 1) === 1;
}

/** The chunk of a dictionary that holds the entry for row `index`, and the entry's place in it. */
export function entryAt(data: Data, index: number): [Data, number] {
  const parts = (data.dictionary as Vector).data;
  let [part, code] = [0, Number(data.values[index])];
  while (code >= parts[part].length) code -= parts[part++].length;
  return [parts[part], code];
}

function bytesAt(data: Data, index: number): Uint8Array {
  const { type, values, valueOffsets } = data;
  if (layoutOf(type) === 'fixed') return values.subarray(index * widthOf(type), (index + 1) * widthOf(type));
  if (!isView(type)) return values.subarray(Number(valueOffsets[index]), Number(valueOffsets[index + 1]));
  const view = new DataView(values.buffer, values.byteOffset + index * 16, 16);
  const length = view.getInt32(0, true);
  if (length <= 12) return values.subarray(index * 16 + 4, index * 16 + 4 + length);
  const start = view.getInt32(12, true);
  return data.variadicBuffers[view.getInt32(8, true)].subarray(start, start + length);
}

/** Row `index` of checked `data`, whose type has a family. Bytes are a view of its buffer. */
export function scalarAt(data: Data, index: number): Scalar {
  if (!isValidAt(data, index)) return null;
  const { type, values, stride } = data;
  switch (type.typeId) {
    case Type.Dictionary:
      return scalarAt(...entryAt(data, index));
    case Type.Bool:
      return bitAt(values, data.offset + index);
    case Type.Float:
      return values.BYTES_PER_ELEMENT === 2 ? uint16ToFloat64(values[index]) : values[index];
    case Type.Decimal: {
      let units = 0n;
      for (let limb = stride - 1; limb >= 0; limb--) units = (units << 32n) | BigInt(values[index * stride + limb]);
      return BigInt.asIntN(stride * 32, units);
    }
  }
  const family = familyOf(type);
  return family === 'text' || family === 'bytes' ? bytesAt(data, index) : BigInt(values[index]);
}

/** Orders two scalars of one type: null first, numbers by value with NaN last, false before true, bytes by bytes. */
export function compareScalars(a: Scalar, b: Scalar): number {
  if (a === null || b === null) return Number(a !== null) - Number(b !== null);
  if (a instanceof Uint8Array && b instanceof Uint8Array) {
    const shared = Math.min(a.length, b.length);
    for (let i = 0; i < shared; i++) if (a[i] !== b[i]) return a[i] - b[i];
    return a.length - b.length;
  }
  return a < b ? -1 : a > b ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}
