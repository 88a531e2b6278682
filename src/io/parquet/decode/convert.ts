// From stored values to Arrow's layout. Most types are laid out alike in both, and are not copied.
import { Data } from 'apache-arrow/data';
import { TimeUnit, Type } from 'apache-arrow/enum';
import type { Decimal, Int, Timestamp } from 'apache-arrow/type';
import { damaged } from '../format/damage.js';
import type { Leaf } from '../format/schema.js';
import { wordsOf } from './fixed-values.js';
import type { Stored } from './values.js';
import type { Workspace } from './workspace.js';

const JULIAN_DAY_OF_1970 = 2_440_588;
const NANOSECONDS_A_DAY = 86_400_000_000_000n;

/** Which slots hold a value. No bitmap means all. */
export interface Validity {
  readonly length: number;
  readonly nullCount: number;
  readonly bitmap: Uint8Array | undefined;
}

function packBits(bytes: Uint8Array, workspace: Workspace): Uint8Array {
  const bits = workspace.bytes(Math.ceil(bytes.length / 8));
  for (let i = 0; i < bytes.length; i++) bits[i >> 3] |= (bytes[i] & 1) << (i & 7);
  return bits;
}

function widenIntegers(words: Int32Array, from: number, to: number, workspace: Workspace): Uint8Array {
  const bytes = workspace.bytes((words.length / from) * to * 4);
  const output = wordsOf(bytes);
  for (let at = 0, i = 0; i < words.length; ) {
    for (let n = 0; n < from; n++) output[at++] = words[i++];
    for (let n = from; n < to; n++) output[at++] = words[i - 1] >> 31;
  }
  return bytes;
}

/** Big-endian two's complement of any length, to little-endian of `size` bytes. */
function reverseIntegers(
  { bytes, offsets }: Stored,
  width: number,
  length: number,
  size: number,
  workspace: Workspace,
): Uint8Array {
  const output = workspace.bytes(length * size);
  for (let i = 0, at = 0; i < length; i++) {
    const start = offsets ? offsets[i] : i * width;
    let from = offsets ? offsets[i + 1] : start + width;
    const sign = from > start && bytes[start] > 0x7f ? 0xff : 0;
    for (const end = at + size; at < end; ) output[at++] = from > start ? bytes[--from] : sign;
    let fits = (output[at - 1] ^ sign) < 0x80;
    while (fits && from > start) fits = bytes[--from] === sign;
    if (!fits) damaged('a decimal is too large for its precision');
  }
  return output;
}

/** INT96 is the nanoseconds in a day, and then the Julian day. */
function fromInt96(
  bytes: Uint8Array,
  unit: TimeUnit,
  present: Uint8Array | undefined,
  workspace: Workspace,
): Uint8Array {
  const length = bytes.length / 12;
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const output = workspace.bytes(length * 8);
  const instants = new BigInt64Array(output.buffer, 0, length);
  const divisor = unit === TimeUnit.NANOSECOND ? 1n : 1000n;
  const perDay = NANOSECONDS_A_DAY / divisor;
  for (let i = 0; i < length; i++) {
    if (present && !((present[i >> 3] >> (i & 7)) & 1)) continue;
    const days = BigInt(view.getInt32(12 * i + 8, true) - JULIAN_DAY_OF_1970);
    const instant = days * perDay + view.getBigInt64(12 * i, true) / divisor;
    // Spark's largest instants wrap around as it writes them, and wrap back here.
    instants[i] = instant;
    if (unit === TimeUnit.NANOSECOND && instants[i] !== instant) {
      damaged('an INT96 timestamp lies outside the years 1677 to 2262, which nanoseconds reach');
    }
  }
  return output;
}

/** Months, days and milliseconds, to months, days and nanoseconds. */
function fromInterval(words: Int32Array, workspace: Workspace): Uint8Array {
  const bytes = workspace.bytes((words.length / 3) * 16);
  const view = new DataView(bytes.buffer);
  for (let i = 0, at = 0; i < words.length; i += 3, at += 16) {
    view.setInt32(at, words[i], true);
    view.setInt32(at + 4, words[i + 1], true);
    view.setBigInt64(at + 8, BigInt(words[i + 2] >>> 0) * 1_000_000n, true);
  }
  return bytes;
}

function narrowIntegers(words: Int32Array, type: Int, workspace: Workspace): Uint8Array {
  const bytes = workspace.bytes((words.length * type.bitWidth) / 8);
  (type.bitWidth === 8 ? bytes : new Int16Array(bytes.buffer)).set(words);
  return bytes;
}

function arrowBytes(leaf: Leaf, stored: Stored, { length, bitmap }: Validity, workspace: Workspace): Uint8Array {
  const { type, physical, width } = leaf;
  const { bytes } = stored;
  if (physical === 'INT96') return fromInt96(bytes, (type as Timestamp).unit, bitmap, workspace);
  switch (type.typeId) {
    case Type.Bool:
      return packBits(bytes, workspace);
    case Type.Interval:
      return fromInterval(wordsOf(bytes), workspace);
    case Type.Int:
      return (type as Int).bitWidth < 32 ? narrowIntegers(wordsOf(bytes), type as Int, workspace) : bytes;
    case Type.Decimal: {
      const { bitWidth } = type as Decimal;
      return physical.endsWith('BYTE_ARRAY')
        ? reverseIntegers(stored, width, length, bitWidth / 8, workspace)
        : widenIntegers(wordsOf(bytes), width / 4, bitWidth / 32, workspace);
    }
    default:
      return bytes;
  }
}

/** A leaf's Arrow column, from aligned values with a gap at each null. */
export function toArrow(leaf: Leaf, stored: Stored, validity: Validity, workspace: Workspace): Data {
  const { type } = leaf;
  const { length, nullCount, bitmap } = validity;
  if (type.typeId === Type.Null) return new Data(type, 0, length, length);
  const { buffer, byteOffset, byteLength } = arrowBytes(leaf, stored, validity, workspace);
  const values = new type.ArrayType(buffer, byteOffset, byteLength / type.ArrayType.BYTES_PER_ELEMENT);
  const offsets = type.typeId === Type.Decimal ? undefined : stored.offsets;
  return new Data(type, 0, length, nullCount, [offsets, values, bitmap ?? new Uint8Array(0)]);
}
