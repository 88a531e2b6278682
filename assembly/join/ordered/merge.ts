// Searches keys that come nearly in order, by moving a cursor along the sorted words of each key's group.
//
//   words    i64 x count, ascending, and then eight of the greatest word
//   starts   u32 x (groups + 1): the first place of each group, and then `count`
//   cursors  u32 x groups: the last result in each group
import { loadInteger } from '../../column/convert';

/** How many times a cursor moves by eight words before its key counts as far away. */
const NEAR_MOVES: u32 = 8;

/** How many of eight words are less than `key`. @inline */
function countLess(ptr: usize, key: v128): u32 {
  const low = i64x2.add(i64x2.gt_s(key, v128.load(ptr)), i64x2.gt_s(key, v128.load(ptr, 16)));
  const high = i64x2.add(i64x2.gt_s(key, v128.load(ptr, 32)), i64x2.gt_s(key, v128.load(ptr, 48)));
  const sum = i64x2.add(low, high);
  return -(i32x4.extract_lane(sum, 0) + i32x4.extract_lane(sum, 2));
}

function bisect(wordsPtr: usize, start: u32, end: u32, key: i64): u32 {
  let low = start;
  for (let high = end; low < high; ) {
    const middle = (low + high) >> 1;
    const less = load<i64>(wordsPtr + (middle << 3)) < key;
    low = select(middle + 1, low, less);
    high = select(high, middle, less);
  }
  return low;
}

/**
 * Writes how many words are less than each key of `width` bytes. It gives up once the keys that were far from their
 * cursors are more than `allowance` and an eighth of those done. Returns the rows done.
 */
export function mergeKeys(
  wordsPtr: usize,
  startsPtr: usize,
  cursorsPtr: usize,
  keysPtr: usize,
  width: u32,
  groupsPtr: usize,
  rows: u32,
  allowance: u32,
  outPtr: usize,
): u32 {
  let far: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    const group = load<i32>(groupsPtr + (row << 2));
    let place: u32 = 0;
    if (group >= 0) {
      const key = loadInteger(keysPtr + row * width, width, true);
      let moves: u32 = 0;
      for (place = load<u32>(cursorsPtr + (group << 2)); moves < NEAR_MOVES; moves++) {
        if (place > 0 && load<i64>(wordsPtr + (place << 3) - 8) >= key) place -= min<u32>(place, 7);
        else {
          const less = countLess(wordsPtr + (place << 3), i64x2.splat(key));
          place += less;
          if (less < 8) break;
        }
      }
      if (moves == NEAR_MOVES) {
        if (++far > allowance + (row >> 3)) return row;
        place = bisect(wordsPtr, load<u32>(startsPtr + (group << 2)), load<u32>(startsPtr + (group << 2), 4), key);
      }
      store<u32>(cursorsPtr + (group << 2), place);
    }
    store<u32>(outPtr + (row << 2), place);
  }
  return rows;
}
