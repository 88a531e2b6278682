// Searches sorted words from a place that is known to be near the answer. Each result is how many are less than a key.
//
//   words      i64 x count, ascending, and then eight of the greatest word
//   keys       i64 x rows
//   starts     u32 x (groups + 1): the first place of each group, and then `count`
//   cursors    u32 x groups: the last result in each group
//   directory  u32 x (buckets + 1): the first place of each bucket, which is 2^shift values wide, and then `count`
import { WARMED_ROWS, warmAt } from '../../engine/warm';

/** The words that one comparison covers. */
const WINDOW: u32 = 8;
/** How many times a cursor moves by a window before its key counts as far away. */
const NEAR_MOVES: u32 = 8;

/** How many words of the window at `place` are less than `key`. @inline */
function countLess(wordsPtr: usize, place: u32, key: i64): u32 {
  const ptr = wordsPtr + (place << 3);
  const keys = i64x2.splat(key);
  const low = i64x2.add(i64x2.gt_s(keys, v128.load(ptr)), i64x2.gt_s(keys, v128.load(ptr, 16)));
  const high = i64x2.add(i64x2.gt_s(keys, v128.load(ptr, 32)), i64x2.gt_s(keys, v128.load(ptr, 48)));
  const sum = i64x2.add(low, high);
  return -(i32x4.extract_lane(sum, 0) + i32x4.extract_lane(sum, 2));
}

/** Reads both cache lines of the windows at some places. @inline */
function warmWindows(wordsPtr: usize, placesPtr: usize, rows: u32): void {
  warmAt(wordsPtr, 8, placesPtr, rows);
  warmAt(wordsPtr + (WINDOW - 1) * 8, 8, placesPtr, rows);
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
 * Searches keys that come nearly in order, by moving a cursor in each key's group. It gives up once the keys that were
 * far from their cursors are more than `allowance` and an eighth of those done. Returns the rows done.
 */
export function mergeKeys(
  wordsPtr: usize,
  startsPtr: usize,
  cursorsPtr: usize,
  keysPtr: usize,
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
      const key = load<i64>(keysPtr + (row << 3));
      let moves: u32 = 0;
      for (place = load<u32>(cursorsPtr + (group << 2)); moves < NEAR_MOVES; moves++) {
        if (place > 0 && load<i64>(wordsPtr + (place << 3) - 8) >= key) place -= min(place, WINDOW - 1);
        else {
          const less = countLess(wordsPtr, place, key);
          place += less;
          if (less < WINDOW) break;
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

/** Counts the words of places [from, to) in their buckets. Returns how many lie beyond their bucket's first window. */
export function countBuckets(wordsPtr: usize, from: u32, to: u32, shift: u32, countsPtr: usize): u32 {
  const least = load<i64>(wordsPtr);
  let beyond: u32 = 0;
  for (let place = from; place < to; place++) {
    const countPtr = countsPtr + (u32((load<i64>(wordsPtr + (place << 3)) - least) >>> shift) << 2);
    const count = load<u32>(countPtr);
    store<u32>(countPtr, count + 1);
    beyond += u32(count >= WINDOW);
  }
  return beyond;
}

/** @inline */
function bucketOf(key: i64, least: i64, shift: u32, buckets: u32): u32 {
  return u32(min<u64>(u64(max(key, least) - least) >> shift, buckets - 1));
}

/** Searches keys in any order, each from the start of its bucket. */
export function searchBuckets(
  wordsPtr: usize,
  directoryPtr: usize,
  shift: u32,
  buckets: u32,
  keysPtr: usize,
  rows: u32,
  outPtr: usize,
): void {
  const least = load<i64>(wordsPtr);
  for (let row: u32 = 0; row < rows; row++) {
    const bucket = bucketOf(load<i64>(keysPtr + (row << 3)), least, shift, buckets);
    store<u32>(outPtr + (row << 2), load<u32>(directoryPtr + (bucket << 2)));
  }
  for (let row: u32 = 0; row < rows; row++) {
    if (row % WARMED_ROWS == 0) warmWindows(wordsPtr, outPtr + (row << 2), min(WARMED_ROWS, rows - row));
    const key = load<i64>(keysPtr + (row << 3));
    const start = load<u32>(outPtr + (row << 2));
    let place = start + countLess(wordsPtr, start, key);
    if (place == start + WINDOW) {
      place = bisect(wordsPtr, place, load<u32>(directoryPtr + (bucketOf(key, least, shift, buckets) << 2), 4), key);
    }
    store<u32>(outPtr + (row << 2), place);
  }
}

/** Searches back from places that are at or after the results, and are usually close to them. */
export function searchBack(
  wordsPtr: usize,
  count: u32,
  placesPtr: usize,
  keysPtr: usize,
  rows: u32,
  outPtr: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    if (row % WARMED_ROWS == 0)
      warmWindows(wordsPtr - WINDOW * 8, placesPtr + (row << 2), min(WARMED_ROWS, rows - row));
    const key = load<i64>(keysPtr + (row << 3));
    const start = max(load<u32>(placesPtr + (row << 2)), WINDOW) - WINDOW;
    let place = start + countLess(wordsPtr, start, key);
    if (place == start) {
      const near = start - min(start, NEAR_MOVES * WINDOW);
      // A search of all the words starts with the same few for every key, which stay in the cache.
      const far = near > 0 && load<i64>(wordsPtr + (near << 3)) >= key;
      place = bisect(wordsPtr, far ? 0 : near, far ? count : start, key);
    }
    store<u32>(outPtr + (row << 2), place);
  }
}

/** Replaces each place with 0 if a word before it is at least its key, and otherwise with -1. */
export function anyBefore(wordsPtr: usize, placesPtr: usize, keysPtr: usize, rows: u32): void {
  for (let row: u32 = 0; row < rows; row++) {
    const place = load<u32>(placesPtr + (row << 2));
    const less = load<i64>(wordsPtr + (place << 3) - 8) < load<i64>(keysPtr + (row << 3));
    store<i32>(placesPtr + (row << 2), -(i32(less) | i32(place == 0)));
  }
}
