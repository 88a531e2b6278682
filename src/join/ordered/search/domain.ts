// The form in which a join compares its two to four ordered columns, whose types and units may all differ.
import { Type } from 'apache-arrow/enum';
import { Binary, type DataType, DateMillisecond, Decimal, Float64 } from 'apache-arrow/type';
import { isBytes } from '../../../keys/layout.js';
import { comparedAs } from '../../../keys/values.js';
import { familyOf, MS_PER_DAY, numericOf } from '../../../types/traits.js';

/**
 * Numbers take one word where they can. If some value does not fit one exactly, as the year 9999 does not in
 * nanoseconds, they are wide: 32 bytes for integers, and 16 for floats beside integers that no double holds.
 */
export interface Domain {
  /** What the values convert to. */
  readonly type: DataType;
  readonly float: boolean;
  /** The bytes of a value: 8, 16 or 32, or 0 for text and bytes. */
  readonly width: number;
}

/** The domain of some comparable columns, none of the Null type. */
export function domainOf(columnTypes: readonly DataType[], wide: boolean): Domain {
  if (isBytes(columnTypes[0])) return { type: new Binary(), float: false, width: 0 };
  const types = columnTypes.map(comparedAs);
  const all = types.map(numericOf);
  if (all.some(({ float }) => float)) return { type: new Float64(), float: true, width: wide ? 16 : 8 };
  const [first] = all;
  const scale = Math.max(...all.map((each) => each.scale));
  const alike = all.every((each) => each.scale === scale && each.width === first.width && each.signed === first.signed);
  if (alike && first.width <= 8) return { type: types[0], float: false, width: 8 };
  if (types[0].typeId === Type.Date) return { type: new DateMillisecond(), float: false, width: 8 };
  return { type: wide ? new Decimal(scale, 76, 256) : new Decimal(scale, 18, 64), float: false, width: wide ? 32 : 8 };
}

/** A tolerance in the stored units of integers, rounded down. A number stands for the digits that it prints as. */
function unitsOf(tolerance: number | bigint, { type }: Domain, columnType: DataType): bigint {
  const [mantissa, exponent = 0] = String(Number.isInteger(tolerance) ? BigInt(tolerance) : tolerance).split('e');
  const [whole, fraction = ''] = mantissa.split('.');
  const family = familyOf(columnType);
  const { scale } = numericOf(type);
  const power = Number(exponent) - fraction.length + (family === 'date' ? 0 : family === 'number' ? scale : scale - 3);
  const units = (BigInt(whole + fraction) * 10n ** BigInt(Math.max(0, power))) / 10n ** BigInt(Math.max(0, -power));
  return family === 'date' && scale === 0 ? units / BigInt(MS_PER_DAY) : units;
}

/** Two values of a domain that are a finite `tolerance` apart. It is in milliseconds if the column is temporal. */
export function toleranceIn(domain: Domain, tolerance: number | bigint, columnType: DataType): DataView {
  const { float, width } = domain;
  const view = new DataView(new ArrayBuffer(2 * width));
  const narrow = width === 8;
  if (float) {
    view.setFloat64(width, Number(tolerance) + 0, narrow);
    // Wide values sort as text does, so their sign bits are set where they are positive.
    if (!narrow) for (const at of [0, width]) view.setUint8(at, view.getUint8(at) | 0x80);
    return view;
  }
  const units = unitsOf(tolerance, domain, columnType);
  const held = units >> BigInt(8 * width) > 0n ? -1n : units;
  for (let at = 0; at < width; at += 8) view.setBigUint64(2 * width - 8 - at, held >> BigInt(8 * at), narrow);
  return view;
}
