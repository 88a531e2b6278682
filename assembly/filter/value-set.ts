// Filters rows by a set of values. The set is `count` points in ascending order, which cut all values into places:
//
//   place    0      1      2      3     ...    2 * count
//          below   = p0  between  = p1         above
//
// `accepts` has a byte for each place, 1 if its values pass. A range is two points, and a list is one for each item.
// `keep` has a byte for each row, which stays 1 only while the row passes.
import { getBit } from '../column/bits';

/** How stored values are ordered. Floats are doubles, made canonical; wide values are signed, in 64-bit limbs. */
const SIGNED: u32 = 0;
const FLOAT: u32 = 2;
const BYTES: u32 = 3;

/** A value of up to 8 bytes as an integer in the same order. @inline */
function rank(ptr: usize, width: u32, order: u32): i64 {
  // The load may take bytes past the value, which the shift drops.
  const bits = load<i64>(ptr) << i64(64 - (width << 3));
  if (order == FLOAT) return bits ^ ((bits >> 63) >>> 1);
  return order == SIGNED ? bits : bits ^ i64.MIN_VALUE;
}

/** @inline */
function compareWide(aPtr: usize, bPtr: usize, width: u32): i32 {
  let flip = i64.MIN_VALUE;
  for (let at = width; at > 0; at -= 8, flip = 0) {
    const a = u64(load<i64>(aPtr + at - 8) ^ flip);
    const b = u64(load<i64>(bPtr + at - 8) ^ flip);
    if (a != b) return a < b ? -1 : 1;
  }
  return 0;
}

/** @inline */
function compareBytes(aOffsetPtr: usize, aBytesPtr: usize, bOffsetPtr: usize, bBytesPtr: usize): i32 {
  const aLength = load<i32>(aOffsetPtr, 4) - load<i32>(aOffsetPtr);
  const bLength = load<i32>(bOffsetPtr, 4) - load<i32>(bOffsetPtr);
  const a = aBytesPtr + load<u32>(aOffsetPtr);
  const b = bBytesPtr + load<u32>(bOffsetPtr);
  for (let at = 0, shared = min(aLength, bLength); at < shared; at++) {
    const difference = i32(load<u8>(a + at)) - i32(load<u8>(b + at));
    if (difference) return difference;
  }
  return aLength - bLength;
}

/** Clears `keep` for each row that is null, or whose value is in a place that isn't accepted. Only bytes have offsets. */
export function keepAccepted(
  order: u32,
  width: u32,
  valuesPtr: usize,
  offsetsPtr: usize,
  validityPtr: usize,
  rows: u32,
  pointsPtr: usize,
  pointOffsetsPtr: usize,
  count: u32,
  acceptsPtr: usize,
  keepPtr: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    if (!load<u8>(keepPtr + row)) continue;
    const valuePtr = valuesPtr + row * width;
    let low: u32 = 0;
    let high = count;
    let equal: u32 = 0;
    while (low < high) {
      const middle = (low + high) >> 1;
      let sign: i32;
      if (order == BYTES) {
        sign = compareBytes(offsetsPtr + (row << 2), valuesPtr, pointOffsetsPtr + (middle << 2), pointsPtr);
      } else if (width > 8) {
        sign = compareWide(valuePtr, pointsPtr + middle * width, width);
      } else {
        const value = rank(valuePtr, width, order);
        const point = rank(pointsPtr + middle * width, width, order);
        sign = i32(value > point) - i32(value < point);
      }
      equal |= u32(sign == 0);
      low = select(middle + 1, low, sign > 0);
      high = select(high, middle, sign > 0);
    }
    const valid = !validityPtr || getBit(validityPtr, row);
    store<u8>(keepPtr + row, load<u8>(acceptsPtr + (low << 1) + equal) & u8(valid));
  }
}

/** Writes the numbers of the rows that are kept, and returns how many there are. */
export function keptRows(keepPtr: usize, rows: u32, outPtr: usize): u32 {
  let kept: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    store<u32>(outPtr + (kept << 2), row);
    kept += load<u8>(keepPtr + row);
  }
  return kept;
}
