// Looks over a text column (u32 offsets, bytes and a validity bitmap) for the types that could hold it, and rewrites it
// in the plain form that the cast kernels parse.
import {
  ALL_READINGS,
  BOOLEAN,
  COMMA_FLOAT,
  COMMA_INTEGER,
  DATE,
  HAS_COMMA_FRACTION,
  HAS_COMMA_GROUPS,
  HAS_POINT_FRACTION,
  HAS_POINT_GROUPS,
  HAS_VALUE,
  INTEGER,
  LOCAL_TIME,
  POINT_FLOAT,
  POINT_INTEGER,
  ZONED_TIME,
} from '../../src/io/csv/infer/readings';
import { clearBit, getBit } from '../column/bits';
import { copyCell, isBlank, isSpace } from './cells';
import {
  COMMA,
  describeNumber,
  describeShortNumber,
  FITS_FLOAT64,
  FITS_INT64,
  IS_FRACTIONAL,
  IS_GROUPED,
  MINUS,
  POINT,
  separatorBytes,
} from './number';
import { describeTime } from './time';

/** Text of up to eight letters as one number, in lower case, with its first letter lowest. 0 if it is longer. @inline */
function lowerCaseWord(start: usize, end: usize): u64 {
  if (end - start > 8 || end === start) return 0;
  return (
    (load<u64>(start) | u64(0x2020_2020) | (u64(0x2020_2020) << 32)) & (u64.MAX_VALUE >> u64(64 - (end - start) * 8))
  );
}

/** Whether the text is `true` or `false`. @inline */
function isBoolean(start: usize, end: usize): bool {
  const word = lowerCaseWord(start, end);
  return word === 0x65_75_72_74 || word === 0x65_73_6c_61_66;
}

/** Whether the text is `NaN`, or `inf` or `Infinity` with or without a minus. @inline */
function isNotFinite(start: usize, end: usize): bool {
  const word = lowerCaseWord(start + usize(load<u8>(start) === MINUS), end);
  const isInfinity = word === ((u64(0x79_74_69_6e) << 32) | 0x69_66_6e_69);
  return isInfinity || word === 0x66_6e_69 || lowerCaseWord(start, end) === 0x6e_61_6e;
}

/** The bits of readings.ts for the text in [start, end). Only the readings in `wanted` are tried. @inline */
function describeCell(start: usize, end: usize, wanted: u32): u32 {
  let bits: u32 = HAS_VALUE;
  if (wanted & (INTEGER | POINT_INTEGER | POINT_FLOAT)) {
    const number = describeShortNumber(start, end) || describeNumber(start, end, POINT);
    if (number & FITS_INT64 && !(number & IS_GROUPED)) {
      return bits | INTEGER | POINT_INTEGER | COMMA_INTEGER | (number & FITS_FLOAT64 ? POINT_FLOAT | COMMA_FLOAT : 0);
    }
    if (number & FITS_INT64) bits |= POINT_INTEGER;
    if (number & FITS_FLOAT64) bits |= POINT_FLOAT | (number & IS_FRACTIONAL ? HAS_POINT_FRACTION : 0);
    if (number & IS_GROUPED) bits |= HAS_POINT_GROUPS;
  }
  if (wanted & (COMMA_INTEGER | COMMA_FLOAT)) {
    const number = describeNumber(start, end, COMMA);
    if (number & FITS_INT64) bits |= COMMA_INTEGER;
    if (number & FITS_FLOAT64) bits |= COMMA_FLOAT | (number & IS_FRACTIONAL ? HAS_COMMA_FRACTION : 0);
    if (number & IS_GROUPED) bits |= HAS_COMMA_GROUPS;
  }
  if (bits !== HAS_VALUE) return bits;
  if (wanted & (DATE | LOCAL_TIME | ZONED_TIME)) bits |= describeTime(start, end);
  if (wanted & BOOLEAN && isBoolean(start, end)) bits |= BOOLEAN;
  // Such a word counts as no value, so that a column of nothing else stays text.
  return bits === HAS_VALUE && isNotFinite(start, end) ? POINT_FLOAT | COMMA_FLOAT : bits;
}

/**
 * Adds a column's cells to the word of readings.ts bits at `bitsPtr`: a reading stays only if every cell has it, and
 * what any cell shows is added. Blank cells count for nothing. Returns the row that left no reading, or `rows`.
 */
export function surveyCells(offsetsPtr: usize, valuesPtr: usize, validityPtr: usize, rows: u32, bitsPtr: usize): u32 {
  let readings = load<u32>(bitsPtr) & ALL_READINGS;
  let seen = load<u32>(bitsPtr);
  let row: u32 = 0;
  for (; row < rows; row++) {
    let start = valuesPtr + load<u32>(offsetsPtr + (row << 2));
    let end = valuesPtr + load<u32>(offsetsPtr + (row << 2), 4);
    while (start < end && isSpace(load<u8>(start))) start++;
    if (start === end || !getBit(validityPtr, row)) continue;
    while (isSpace(load<u8>(end - 1))) end--;
    const bits = describeCell(start, end, readings);
    readings &= bits;
    seen |= bits;
    if (readings === 0) break;
  }
  store<u32>(bitsPtr, readings | (seen & ~ALL_READINGS));
  return row;
}

/** Writes a number with a decimal point and no thousands separators, and returns its end. */
function writePlainNumber(start: usize, end: usize, mark: u32, outPtr: usize): usize {
  // In text that is not a number, the other mark becomes a comma, which no parser will take for a decimal point.
  const isNumber = describeNumber(start, end, mark) !== 0;
  let out = outPtr;
  for (let at = start; at < end; at++) {
    const byte = u32(load<u8>(at));
    const skipped = isNumber ? separatorBytes(at, mark) : 0;
    if (skipped > 0) at += skipped - 1;
    else store<u8>(out++, byte === mark ? POINT : byte === POINT ? COMMA : byte);
  }
  return out;
}

/** Clears the validity of the cells that hold nothing but spaces. */
export function clearBlank(offsetsPtr: usize, valuesPtr: usize, validityPtr: usize, rows: u32): void {
  for (let row: u32 = 0; row < rows; row++) {
    const start = valuesPtr + load<u32>(offsetsPtr + (row << 2));
    if (isBlank(start, valuesPtr + load<u32>(offsetsPtr + (row << 2), 4))) clearBit(validityPtr, row);
  }
}

/**
 * Copies a column without the spaces around its cells, and makes the blank cells null.
 * Unless `mark` is 0, the cells are numbers with that decimal mark, and are written plainly.
 */
export function tidyCells(
  offsetsPtr: usize,
  valuesPtr: usize,
  validityPtr: usize,
  rows: u32,
  mark: u32,
  outOffsetsPtr: usize,
  outValuesPtr: usize,
): void {
  let out = outValuesPtr;
  store<u32>(outOffsetsPtr, 0);
  for (let row: u32 = 0; row < rows; row++) {
    let start = valuesPtr + load<u32>(offsetsPtr + (row << 2));
    let end = valuesPtr + load<u32>(offsetsPtr + (row << 2), 4);
    while (start < end && isSpace(load<u8>(start))) start++;
    if (start === end) clearBit(validityPtr, row);
    else {
      while (isSpace(load<u8>(end - 1))) end--;
      if (mark) out = writePlainNumber(start, end, mark, out);
      else {
        copyCell(out, start, u32(end - start));
        out += end - start;
      }
    }
    store<u32>(outOffsetsPtr + (row << 2), out - outValuesPtr, 4);
  }
}
