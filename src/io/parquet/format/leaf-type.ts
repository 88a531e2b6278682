import { DateUnit, IntervalUnit, TimeUnit, Type } from 'apache-arrow/enum';
import {
  Binary,
  Bool,
  type DataType,
  Date_,
  Decimal,
  Duration,
  FixedSizeBinary,
  Interval,
  Null,
  Time,
  Timestamp,
  Utf8,
} from 'apache-arrow/type';
import { floatType, intType } from '../../../types/traits.js';
import { UUID_BYTES, uuidMetadata } from '../../../types/uuid.js';
import type { Hint } from './arrow-hints.js';
import { damaged, natural } from './damage.js';
import type { Element, Thrift } from './element.js';

/** The members of the LogicalType union that change how a leaf is read. */
const [STRING, ENUM, DECIMAL, DATE, TIME, TIMESTAMP, INTEGER, UNKNOWN, JSON_TEXT, BSON, UUID, FLOAT16] = [
  1, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15,
].map((id) => `field_${id}`);

const MAX_DECIMAL128_DIGITS = 38;
const MAX_DECIMAL_DIGITS = 76;
const FIXED_WIDTHS = { BOOLEAN: 1, INT32: 4, INT64: 8, INT96: 12, FLOAT: 4, DOUBLE: 8, BYTE_ARRAY: 0 };

/** The bytes of one stored value, with a boolean as one byte. 0 if it varies. */
export function storedWidth({ physical, raw }: Element): number {
  if (physical !== 'FIXED_LEN_BYTE_ARRAY') return FIXED_WIDTHS[physical as keyof typeof FIXED_WIDTHS];
  return natural(raw.field_2, "a column's width", 2 ** 31 - 1) || damaged("a column's width is 0");
}

/** The unit of a time or timestamp, from its logical type or else the older converted type. */
function unitOf(logical: Thrift, { converted }: Element, kind: 'TIME' | 'TIMESTAMP'): TimeUnit | undefined {
  const unit = logical?.field_2;
  if (unit ? unit.field_1 : converted === `${kind}_MILLIS`) return TimeUnit.MILLISECOND;
  if (unit ? unit.field_2 : converted === `${kind}_MICROS`) return TimeUnit.MICROSECOND;
  return unit?.field_3 ? TimeUnit.NANOSECOND : undefined;
}

function decimalType(logical: Thrift, { raw }: Element): DataType {
  const precision = natural(logical?.field_2 ?? raw.field_8, "a decimal's precision", MAX_DECIMAL_DIGITS);
  const scale = natural(logical?.field_1 ?? raw.field_7 ?? 0, "a decimal's scale", MAX_DECIMAL_DIGITS);
  return new Decimal(
    scale,
    precision || damaged("a decimal's precision is 0"),
    precision > MAX_DECIMAL128_DIGITS ? 256 : 128,
  );
}

function integerType(logical: Thrift, { converted }: Element, storedBits: 32 | 64): DataType {
  const [, unsigned, digits] = /^(U?)INT_(\d+)$/.exec(converted ?? '') ?? [];
  const bits = logical?.field_1 ?? Number(digits);
  const narrow = storedBits === 32 && (bits === 8 || bits === 16);
  return intType(logical ? logical.field_2 !== false : !unsigned, narrow ? bits : storedBits);
}

/**
 * The Arrow type of a leaf. An annotation that is unknown, or doesn't fit the stored type, is ignored.
 * INT96 is in nanoseconds, except from Spark, whose microseconds reach years that nanoseconds can't.
 */
export function leafType(element: Element, hint: Hint | undefined, fromSpark: boolean): DataType {
  const { physical, converted } = element;
  const logical = element.raw.field_10 ?? {};
  if (logical[UNKNOWN]) return new Null();
  if (physical === 'BOOLEAN') return new Bool();
  if (physical === 'FLOAT') return floatType(4);
  if (physical === 'DOUBLE') return floatType(8);
  if (physical === 'INT96') return new Timestamp(fromSpark ? TimeUnit.MICROSECOND : TimeUnit.NANOSECOND, hint?.zone);
  if (logical[DECIMAL] || converted === 'DECIMAL') return decimalType(logical[DECIMAL], element);
  const time = unitOf(logical[TIME], element, 'TIME');
  if (physical === 'INT32') {
    if (logical[DATE] || converted === 'DATE') return new Date_(DateUnit.DAY);
    return time === TimeUnit.MILLISECOND ? new Time(time, 32) : integerType(logical[INTEGER], element, 32);
  }
  if (physical === 'INT64') {
    const unit = unitOf(logical[TIMESTAMP], element, 'TIMESTAMP');
    const zoned = logical[TIMESTAMP]?.field_1 ?? true;
    if (unit !== undefined) return new Timestamp(unit, zoned ? (hint?.zone ?? 'UTC') : undefined);
    if (time !== undefined && time !== TimeUnit.MILLISECOND) return new Time(time, 64);
    return hint?.duration === undefined ? integerType(logical[INTEGER], element, 64) : new Duration(hint.duration);
  }
  if (physical === 'BYTE_ARRAY') {
    const isText = logical[STRING] || logical[ENUM] || logical[JSON_TEXT] || /^(UTF8|ENUM|JSON)$/.test(converted ?? '');
    return isText ? new Utf8() : new Binary();
  }
  const width = storedWidth(element);
  if (logical[FLOAT16] && width === 2) return floatType(2);
  return converted === 'INTERVAL' && width === 12
    ? new Interval(IntervalUnit.MONTH_DAY_NANO)
    : new FixedSizeBinary(width);
}

/** The metadata that names a leaf's Arrow extension type, if it has one. */
export function leafMetadata({ raw, converted }: Element, type: DataType): Map<string, string> | undefined {
  if (raw.field_10?.[UUID] && (type as FixedSizeBinary).byteWidth === UUID_BYTES) return uuidMetadata();
  if (type.typeId !== Type.Utf8 || !(raw.field_10?.[JSON_TEXT] || converted === 'JSON')) return undefined;
  return new Map([
    ['ARROW:extension:name', 'arrow.json'],
    ['ARROW:extension:metadata', ''],
  ]);
}

/** Whether a writer that bounds this leaf orders its values as `type` does. Bytes may stand for a type not known here. */
export function hasKnownOrder({ physical, raw, converted }: Element, type: DataType, hint: Hint | undefined): boolean {
  if (physical === 'INT96' || type.typeId === Type.Interval || type.typeId === Type.Null) return false;
  if (type.typeId !== Type.Binary && type.typeId !== Type.FixedSizeBinary) return true;
  const annotations = Object.keys(raw.field_10 ?? {});
  return !hint?.isNumber && converted !== 'INTERVAL' && annotations.every((name) => name === UUID || name === BSON);
}
