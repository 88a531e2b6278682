// Tests rows against any set of values, by a binary search of its points. src/filter/value-set.ts draws the places that
// they make, and `accepts` has a byte for each, 1 if its values pass.

import { compareValues } from '../keys/order';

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
      let low: u32 = 0;
      let high = count;
      let equal: u32 = 0;
      while (low < high) {
        const middle = (low + high) >> 1;
        const sign = compareValues(order, width, valuesPtr, offsetsPtr, row, pointsPtr, pointOffsetsPtr, middle);
        equal |= u32(sign == 0);
        low = select(middle + 1, low, sign > 0);
        high = select(high, middle, sign > 0);
      }
      hits |= u64(load<u8>(acceptsPtr + (low << 1) + equal)) << ctz(kept);
    }
    store<u64>(hitsPtr + (first >> 3), hits);
  }
}
