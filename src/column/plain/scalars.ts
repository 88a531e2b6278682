// Single values on the host, held exactly: for plain input and output, boundaries, filters and messages.

import type { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import type { DataType } from 'apache-arrow/type';
import { float64ToUint16, uint16ToFloat64 } from 'apache-arrow/util/math';
import type { Vector } from 'apache-arrow/vector';
import { familyOf, isView, layoutOf, valueType, widthOf } from '../../types/traits.js';
import { parseBytes, toUnits } from './parse.js';

/**
 * A value of a type that has a family, as it is stored: a number for a Float; a bigint of raw units for an Int, a
 * Decimal or any kind of time; bytes for text and binary; a boolean; or null.
 */
export type Scalar = null | number | bigint | boolean | Uint8Array;

const encoder = new TextEncoder();

/** `value` times `base` to the `power`, if that is whole. */
export function rescale(value: bigint, power: number, base = 10): bigint | undefined {
  const factor = BigInt(base) ** BigInt(Math.abs(power));
  if (power >= 0) return value * factor;
  return value % factor === 0n ? value / factor : undefined;
}

function toFloat(value: unknown, width: number): number | undefined {
  if (typeof value !== 'number' && typeof value !== 'bigint') return undefined;
  const double = Number(value);
  const stored = width === 8 ? double : width === 4 ? Math.fround(double) : uint16ToFloat64(float64ToUint16(double));
  if (typeof value === 'bigint') return Number.isFinite(stored) && BigInt(stored) === value ? stored : undefined;
  return Object.is(stored, value) ? stored : undefined;
}

/** A plain value as a scalar of `type`, or undefined unless it converts exactly. What `toRows` gives is accepted. */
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
    case 'bytes': {
      const bytes = parseBytes(value, type);
      return bytes && (type.byteWidth ?? bytes.length) === bytes.length ? bytes : undefined;
    }
  }
  return type.typeId === Type.Float ? toFloat(value, widthOf(type)) : toUnits(value, type);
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

/** The raw units in row `index` of an Int, a Decimal or any kind of time. */
export function unitsAt({ typeId, values, stride }: Data, index: number): bigint {
  if (typeId !== Type.Decimal) return BigInt(values[index]);
  let units = 0n;
  for (let limb = stride - 1; limb >= 0; limb--) units = (units << 32n) | BigInt(values[index * stride + limb]);
  return BigInt.asIntN(stride * 32, units);
}

/** Row `index` of checked `data`, whose type has a family. Bytes are a view of its buffer. */
export function scalarAt(data: Data, index: number): Scalar {
  if (!isValidAt(data, index)) return null;
  const { type, values } = data;
  switch (type.typeId) {
    case Type.Dictionary:
      return scalarAt(...entryAt(data, index));
    case Type.Bool:
      return bitAt(values, data.offset + index);
    case Type.Float:
      return values.BYTES_PER_ELEMENT === 2 ? uint16ToFloat64(values[index]) : values[index];
  }
  const family = familyOf(type);
  return family === 'text' || family === 'bytes' ? bytesAt(data, index) : unitsAt(data, index);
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
