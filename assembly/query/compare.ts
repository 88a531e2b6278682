// Comparisons of two columns of one type, and SQL's three-valued logic. Results are bitmaps, as in column/bits.ts.
import { getBit } from '../column/bits';
import { compareBytes, compareWide, floatWord, integerWord } from '../keys/order';

/** How a column's values are stored. Floats are canonical doubles. Any other number is an unsigned integer. */
export const SIGNED: u32 = 1;
export const FLOAT: u32 = 2;
const BYTES: u32 = 3;

/** @inline */
function wordAt(ptr: usize, width: u32, order: u32): i64 {
  return order == FLOAT ? floatWord(load<i64>(ptr)) : integerWord(ptr, width, order == SIGNED);
}

/** -1, 0 or 1, as row `a` of one column is below, equal to or above row `b` of another. @inline */
export function compareValues(
  order: u32,
  width: u32,
  aPtr: usize,
  aOffsetsPtr: usize,
  a: u32,
  bPtr: usize,
  bOffsetsPtr: usize,
  b: u32,
): i32 {
  if (order != BYTES && width <= 8) {
    const first = wordAt(aPtr + a * width, width, order);
    const second = wordAt(bPtr + b * width, width, order);
    return i32(first > second) - i32(first < second);
  }
  const sign =
    order == BYTES
      ? compareBytes(aOffsetsPtr + (a << 2), aPtr, bOffsetsPtr + (b << 2), bPtr)
      : compareWide(aPtr + a * width, bPtr + b * width, width);
  return i32(sign > 0) - i32(sign < 0);
}

/** Sets each row's bit if its outcome is `accepted`: bit 0 of that stands for below, bit 1 for equal, bit 2 for above. */
export function compareColumns(
  order: u32,
  width: u32,
  aPtr: usize,
  aOffsetsPtr: usize,
  bPtr: usize,
  bOffsetsPtr: usize,
  rows: u32,
  accepted: u32,
  outPtr: usize,
): void {
  for (let row: u32 = 0; row < rows; row += 8) {
    let below: u32 = 0;
    let above: u32 = 0;
    if (order == SIGNED && width == 4) {
      for (let lane: u32 = 0; lane < 8; lane += 4) {
        const a = v128.load(aPtr + ((row + lane) << 2));
        const b = v128.load(bPtr + ((row + lane) << 2));
        below |= i32x4.bitmask(i32x4.lt_s(a, b)) << lane;
        above |= i32x4.bitmask(i32x4.gt_s(a, b)) << lane;
      }
    } else {
      for (let i: u32 = 0; i < min<u32>(8, rows - row); i++) {
        const sign = compareValues(order, width, aPtr, aOffsetsPtr, row + i, bPtr, bOffsetsPtr, row + i);
        below |= u32(sign < 0) << i;
        above |= u32(sign > 0) << i;
      }
    }
    const equal = ~(below | above);
    store<u8>(
      outPtr + (row >> 3),
      (accepted & 1 ? below : 0) | (accepted & 2 ? equal : 0) | (accepted & 4 ? above : 0),
    );
  }
}

/** A word of a bitmap, where address 0 stands for all ones. @inline */
function wordOf(bitsPtr: usize, at: usize): u64 {
  return bitsPtr ? load<u64>(bitsPtr + at) : u64.MAX_VALUE;
}

/** `a and b`, or `a or b`. One side that is known settles the result, even if the other is null. */
export function combineBools(
  isOr: bool,
  aPtr: usize,
  aValidityPtr: usize,
  bPtr: usize,
  bValidityPtr: usize,
  rows: u32,
  outPtr: usize,
  outValidityPtr: usize,
): void {
  // `a or b` is `not (not a and not b)`.
  const flip = -u64(isOr);
  for (let at: usize = 0; at < (rows + 7) >> 3; at += 8) {
    const a = load<u64>(aPtr + at) ^ flip;
    const b = load<u64>(bPtr + at) ^ flip;
    const aKnown = wordOf(aValidityPtr, at);
    const bKnown = wordOf(bValidityPtr, at);
    const knownFalse = (aKnown & ~a) | (bKnown & ~b);
    store<u64>(outPtr + at, ~knownFalse ^ flip);
    store<u64>(outValidityPtr + at, knownFalse | (aKnown & bKnown));
  }
}

/** Writes the opposite of each bit. */
export function invertBits(bitsPtr: usize, rows: u32, outPtr: usize): void {
  for (let at: usize = 0; at < (rows + 7) >> 3; at += 8) store<u64>(outPtr + at, ~wordOf(bitsPtr, at));
}

/** Writes each row's own number where its bit is set, and otherwise its number in a second column that follows. */
export function chooseRows(bitsPtr: usize, rows: u32, outPtr: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    store<u32>(outPtr + (row << 2), select(row, rows + row, !bitsPtr || getBit(bitsPtr, row)));
  }
}
