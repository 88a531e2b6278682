// Tests rows against any set of values, by a binary search of its points. src/filter/value-set.ts draws the places that
// they make, and `accepts` has a byte for each, 1 if its values pass.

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

/** Marks the kept rows whose value is in a place that is accepted, as bitmaps.ts describes. Only bytes have offsets. */
export function markAccepted(
  valuesPtr: usize,
  rows: u32,
  keepPtr: usize,
  hitsPtr: usize,
  offsetsPtr: usize,
  order: u32,
  width: u32,
  pointsPtr: usize,
  pointOffsetsPtr: usize,
  count: u32,
  acceptsPtr: usize,
): void {
  for (let first: u32 = 0; first < rows; first += 64) {
    let hits: u64 = 0;
    for (let kept = load<u64>(keepPtr + (first >> 3)); kept; kept &= kept - 1) {
      const row = first + u32(ctz(kept));
      if (row >= rows) break;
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
      hits |= u64(load<u8>(acceptsPtr + (low << 1) + equal)) << ctz(kept);
    }
    store<u64>(hitsPtr + (first >> 3), hits);
  }
}
