// How each flat Arrow type is stored in Parquet.
import type { Data } from 'apache-arrow/data';
import { DateUnit, IntervalUnit, TimeUnit, Type } from 'apache-arrow/enum';
import type { Field } from 'apache-arrow/schema';
import { Binary, type DataType, DateDay, Decimal, Interval, Time, Timestamp, Utf8 } from 'apache-arrow/type';
import { fail, show } from '../../../base/errors.js';
import { plainValue } from '../../../column/plain/plain-value.js';
import { rescale, scalarAt } from '../../../column/plain/scalars.js';
import { type AnyType, familyOf, MS_PER_DAY, valueType, widthOf } from '../../../types/traits.js';
import { isUuid } from '../../../types/uuid.js';
import type { SchemaElement } from './footer-types.js';

/** A value in the form that the library's encoders take. */
export type Stored = boolean | number | bigint | Uint8Array | null;

export interface LeafFormat {
  readonly element: Omit<SchemaElement, 'name'>;
  /** The Arrow type that a reader should give, where Parquet cannot store the original as it is. */
  readonly readsAs?: DataType;
  /** The value at a row that is not null. */
  readonly read: (data: Data, row: number) => Stored;
}

const UNIT_NAMES = ['MILLIS', 'MILLIS', 'MICROS', 'NANOS'] as const;
/** The most digits of a decimal in 32, 64, 128 and 256 bits. */
const [INT32_DIGITS, INT64_DIGITS, INT128_DIGITS, MAX_DIGITS] = [9, 18, 38, 76];
const NANOSECONDS_PER_MS = 1_000_000n;

const asStored = ({ values }: Data, row: number): Stored => values[row];

function refuse(name: string, what: string, fix: string): never {
  return fail('TYPE_MISMATCH', `Column ${show(name)} has ${what}, which Parquet cannot store. ${fix}`);
}

/** Reads stored integers through `convert`, which gives undefined for one that would not survive. */
function converting(name: string, fix: string, convert: (units: bigint) => Stored | undefined): LeafFormat['read'] {
  return (data, row) => {
    const units = scalarAt(data, row) as bigint;
    return convert(units) ?? refuse(name, `the value ${show(plainValue(units, data.type))}`, fix);
  };
}

const within = (bits: number, units: bigint): bigint | undefined =>
  BigInt.asIntN(bits, units) === units ? units : undefined;

function integerFormat({ isSigned, bitWidth }: AnyType): LeafFormat {
  // Only the older annotation is written, since the library gives the newer one's width the wrong Thrift type.
  const converted_type = `${isSigned ? '' : 'U'}INT_${bitWidth}` as SchemaElement['converted_type'];
  return { element: { type: bitWidth === 64 ? 'INT64' : 'INT32', converted_type }, read: asStored };
}

function floatFormat(type: AnyType): LeafFormat {
  const width = widthOf(type);
  if (width > 2) return { element: { type: width === 4 ? 'FLOAT' : 'DOUBLE' }, read: asStored };
  return { element: { ...fixedBytes(2), logical_type: { type: 'FLOAT16' } }, read: scalarAt };
}

function fixedBytes(width: number): LeafFormat['element'] {
  return { type: 'FIXED_LEN_BYTE_ARRAY', type_length: width };
}

/** Parquet's scale is never negative, and never above the precision. */
function decimalFormat(name: string, type: AnyType): LeafFormat {
  const scale = Math.max(type.scale, 0);
  const precision = Math.max(type.precision + scale - type.scale, scale, 1);
  if (precision > MAX_DIGITS) refuse(name, `decimals of over ${MAX_DIGITS} digits`, 'Cast it to text.');
  const bits = precision > INT128_DIGITS ? 256 : 128;
  const limit = 10n ** BigInt(precision);
  const factor = 10n ** BigInt(scale - type.scale);
  const integer = precision > INT32_DIGITS ? 'INT64' : 'INT32';
  return {
    element: {
      ...(precision > INT64_DIGITS ? fixedBytes(bits / 8) : { type: integer }),
      converted_type: 'DECIMAL',
      logical_type: { type: 'DECIMAL', precision, scale },
      precision,
      scale,
    },
    readsAs: new Decimal(scale, precision, bits),
    read: converting(name, `Give its type more than ${precision} digits.`, (units) => {
      const scaled = units * factor;
      return -limit < scaled && scaled < limit ? scaled : undefined;
    }),
  };
}

function dateFormat(name: string, { unit }: AnyType): LeafFormat {
  const inDays = converting(name, 'A date is a whole day: cast the column to "timestamp".', (milliseconds) => {
    const days = rescale(milliseconds, -1, MS_PER_DAY);
    return days !== undefined && within(32, days) !== undefined ? Number(days) : undefined;
  });
  return {
    element: { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } },
    readsAs: new DateDay(),
    read: unit === DateUnit.DAY ? asStored : inDays,
  };
}

function timeFormat(name: string, { unit }: AnyType): LeafFormat {
  const bits = unit > TimeUnit.MILLISECOND ? 64 : 32;
  return {
    element: { type: `INT${bits}`, logical_type: { type: 'TIME', isAdjustedToUTC: false, unit: UNIT_NAMES[unit] } },
    readsAs: new Time(Math.max(unit, TimeUnit.MILLISECOND), bits),
    read: converting(name, 'Cast it to "int64".', (units) => {
      const stored = within(bits, unit === TimeUnit.SECOND ? units * 1000n : units);
      return bits === 32 && stored !== undefined ? Number(stored) : stored;
    }),
  };
}

function timestampFormat(name: string, { unit, timezone }: AnyType): LeafFormat {
  const inMilliseconds = converting(name, 'Cast it to "int64".', (seconds) => within(64, seconds * 1000n));
  return {
    element: {
      type: 'INT64',
      logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: Boolean(timezone), unit: UNIT_NAMES[unit] },
    },
    readsAs: new Timestamp(Math.max(unit, TimeUnit.MILLISECOND), timezone),
    read: unit === TimeUnit.SECOND ? inMilliseconds : asStored,
  };
}

/** Parquet's interval is three unsigned words: months, days and milliseconds. */
function intervalFormat(name: string, { unit }: AnyType): LeafFormat {
  function read({ values, stride }: Data, row: number): Stored {
    const [first, second, low, high] = values.subarray(row * stride, (row + 1) * stride);
    let parts = unit === IntervalUnit.YEAR_MONTH ? [first, 0, 0] : [0, first, second];
    if (unit === IntervalUnit.MONTH_DAY_NANO) {
      const nanoseconds = (BigInt(high) << 32n) + BigInt(low >>> 0);
      parts = [first, second, nanoseconds % NANOSECONDS_PER_MS ? -1 : Number(nanoseconds / NANOSECONDS_PER_MS)];
    }
    if (parts.every((part) => part === part >>> 0)) return new Uint8Array(Uint32Array.from(parts).buffer);
    const what = 'an interval that is negative, finer than a millisecond or of over 1,193 hours';
    return refuse(name, what, 'Use a Duration, or write Arrow with sendTable.');
  }
  return {
    element: { ...fixedBytes(12), converted_type: 'INTERVAL' },
    readsAs: new Interval(IntervalUnit.MONTH_DAY_NANO),
    read,
  };
}

/** The format of a field that has no children. `name` is its column's, for messages. */
export function leafFormat(name: string, field: Field): LeafFormat {
  const type = valueType(field.type);
  switch (type.typeId) {
    case Type.Null:
      return { element: { type: 'INT32', logical_type: { type: 'NULL' } }, read: () => null };
    case Type.Bool:
      return { element: { type: 'BOOLEAN' }, read: scalarAt };
    case Type.Int:
      return integerFormat(type);
    case Type.Float:
      return floatFormat(type);
    case Type.Decimal:
      return decimalFormat(name, type);
    case Type.Date:
      return dateFormat(name, type);
    case Type.Time:
      return timeFormat(name, type);
    case Type.Timestamp:
      return timestampFormat(name, type);
    case Type.Duration:
      return { element: { type: 'INT64' }, read: asStored };
    case Type.Interval:
      return intervalFormat(name, type);
  }
  if (familyOf(type) === 'text') {
    const element = { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } } as const;
    return { element, readsAs: new Utf8(), read: scalarAt };
  }
  if (familyOf(type) !== 'bytes' || type.byteWidth === 0) {
    refuse(name, `the type ${type}`, 'Leave the column out, or write Arrow with sendTable.');
  }
  if (!type.byteWidth) return { element: { type: 'BYTE_ARRAY' }, readsAs: new Binary(), read: scalarAt };
  const logical_type = isUuid(field) ? ({ type: 'UUID' } as const) : undefined;
  return { element: { ...fixedBytes(type.byteWidth), logical_type }, read: scalarAt };
}
