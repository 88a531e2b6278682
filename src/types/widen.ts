import { Type } from 'apache-arrow/enum';
import { Binary, type DataType, Decimal, LargeBinary, LargeUtf8, Timestamp, Utf8 } from 'apache-arrow/type';
import {
  type AnyType,
  dictionaryType,
  familyOf,
  fitsType,
  floatType,
  intType,
  isLarge,
  numericOf,
  valueType,
  widthOf,
} from './traits.js';

/** The bits of a whole number that a float holds exactly, by its width. */
const FLOAT_BITS: Readonly<Record<number, number>> = { 2: 11, 4: 24, 8: 53 };
/** The digits that a decimal holds, by its bits. */
const DECIMAL_DIGITS: readonly (readonly [number, number])[] = [
  [32, 9],
  [64, 18],
  [128, 38],
  [256, 76],
];

/** Whether values of two types can be compared: one family, and neither Float with Decimal nor zoned with zoneless. */
export function comparable(first: DataType, second: DataType): boolean {
  const a = valueType(first);
  const b = valueType(second);
  const family = familyOf(a);
  const other = familyOf(b);
  if (!family || !other) return false;
  if (family === 'null' || other === 'null') return true;
  const has = (typeId: Type): boolean => a.typeId === typeId || b.typeId === typeId;
  return family === other && !(has(Type.Float) && has(Type.Decimal)) && !a.timezone === !b.timezone;
}

function commonNumber(a: AnyType, b: AnyType): DataType | undefined {
  const both = [a, b];
  const ints = both.filter(({ typeId }) => typeId === Type.Int);
  const magnitudeBits = Math.max(0, ...ints.map(({ bitWidth, isSigned }) => bitWidth - Number(isSigned)));
  const floats = both.filter(({ typeId }) => typeId === Type.Float).map(widthOf);
  if (floats.length > 0) {
    const width = [2, 4, 8].find((each) => each >= Math.max(...floats) && FLOAT_BITS[each] >= magnitudeBits);
    return width === undefined ? undefined : floatType(width);
  }
  if (ints.length === 2) {
    const signed = a.isSigned || b.isSigned;
    const bits = [8, 16, 32, 64].find((each) => each - Number(signed) >= magnitudeBits);
    if (bits) return intType(signed, bits);
  }
  const decimals = both.filter(({ typeId }) => typeId === Type.Decimal);
  const scale = Math.max(...both.map((type) => type.scale ?? 0));
  const wholeDigits = decimals.map((type) => type.precision - type.scale);
  const precision = Math.max(Math.ceil(magnitudeBits * Math.log10(2)), ...wholeDigits) + scale;
  const leastBits = decimals.length > 0 ? Math.max(...decimals.map((type) => type.bitWidth)) : 128;
  const fit = DECIMAL_DIGITS.find(([bits, digits]) => bits >= leastBits && digits >= precision);
  return fit && new Decimal(scale, precision, fit[0]);
}

/**
 * The narrowest type that holds the values of both without loss, if there is one. It prefers `first`.
 * Times take the finer unit, so a far-off value can still overflow: `castColumn` reports that.
 */
export function commonType(first: DataType, second: DataType): DataType | undefined {
  const a = first as AnyType;
  const b = second as AnyType;
  if (a.typeId === Type.Dictionary && b.typeId === Type.Dictionary) {
    const values = commonType(a.dictionary, b.dictionary);
    const indices = widthOf(b.indices) > widthOf(a.indices) ? b.indices : a.indices;
    return values && dictionaryType(values, indices, a.id, a.isOrdered && b.isOrdered);
  }
  if (fitsType(b, a)) return a;
  if (fitsType(a, b)) return b;
  if (a.typeId === Type.Dictionary || b.typeId === Type.Dictionary) return commonType(valueType(a), valueType(b));
  if (!comparable(a, b)) return undefined;
  const large = isLarge(a) || isLarge(b);
  switch (familyOf(a)) {
    case 'number':
      return commonNumber(a, b);
    case 'text':
      return large ? new LargeUtf8() : new Utf8();
    case 'bytes':
      return large ? new LargeBinary() : new Binary();
    case 'instant':
      return new Timestamp(Math.max(a.unit, b.unit), a.timezone);
    default:
      return numericOf(b).scale > numericOf(a).scale ? b : a;
  }
}
