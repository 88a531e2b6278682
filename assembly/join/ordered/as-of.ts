// Picks each left row's neighbour among the sorted right rows. Distances are exact, except between floats.
//
//   ids     i32 x rows: a right row, or -1
//   values  `width` bytes a row: a word, or the 16 or 32 bytes of a wide number, as words.ts writes them
import { floatWord, loadBigEndian } from '../../keys/order';

/** The row in the place that a search gave, or in the place before if `back` is 1, unless that is in another group. */
export function neighbours(
  placesPtr: usize,
  back: u32,
  groupsPtr: usize,
  startsPtr: usize,
  orderPtr: usize,
  rows: u32,
  idsPtr: usize,
): void {
  for (let at: usize = 0; at < rows << 2; at += 4) {
    const group = load<i32>(groupsPtr + at);
    const place = load<u32>(placesPtr + at) - back;
    const start = load<u32>(startsPtr + (group << 2));
    const outside = place - start >= load<u32>(startsPtr + (group << 2), 4) - start;
    store<i32>(idsPtr + at, place | -i32(outside) | (group >> 31));
  }
  // A loop of its own keeps many of these reads in flight.
  for (let at = idsPtr; at < idsPtr + (rows << 2); at += 4) {
    const place = load<i32>(at);
    store<i32>(at, load<i32>(orderPtr + (place << 2)) | (place >> 31));
  }
}

/** @inline */
function floatAt(ptr: usize, width: u32): f64 {
  return reinterpret<f64>(floatWord(width == 8 ? load<i64>(ptr) : i64(loadBigEndian(ptr)) ^ i64.MIN_VALUE));
}

/** An infinity is no distance from itself. @inline */
function floatDistance(lowPtr: usize, highPtr: usize, width: u32): f64 {
  const low = floatAt(lowPtr, width);
  const high = floatAt(highPtr, width);
  const rest = width == 8 ? 0 : i64(loadBigEndian(highPtr + 8) - loadBigEndian(lowPtr + 8));
  return (high == low ? 0 : high - low) + f64(rest);
}

/** Whether it is farther from a up to b than from c up to d. */
function farther(a: usize, b: usize, c: usize, d: usize, width: u32, float: bool): bool {
  if (float) return floatDistance(a, b, width) > floatDistance(c, d, width);
  if (width == 8) return load<u64>(b) - load<u64>(a) > load<u64>(d) - load<u64>(c);
  // Works out (d - c) - (b - a) a byte at a time, and keeps only its sign.
  let carry: i32 = 0;
  for (let at = width; at-- > 0; ) {
    carry = (carry + i32(load<u8>(d + at)) - load<u8>(c + at) - load<u8>(b + at) + load<u8>(a + at)) >> 8;
  }
  return carry < 0;
}

/** Turns to -1 each id whose value is farther from its left row's than the two values at `tolerancePtr` are apart. */
export function keepWithin(
  leftPtr: usize,
  rightPtr: usize,
  width: u32,
  float: bool,
  backward: bool,
  tolerancePtr: usize,
  rows: u32,
  idsPtr: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    const id = load<i32>(idsPtr + (row << 2));
    const own = leftPtr + row * width;
    const other = rightPtr + id * width;
    const low = backward ? other : own;
    const beyond = farther(low, backward ? own : other, tolerancePtr, tolerancePtr + width, width, float);
    store<i32>(idsPtr + (row << 2), id | -i32(beyond));
  }
}

/** Replaces each backward id with the forward one where it is -1, or where the forward one is nearer. */
export function keepNearer(
  leftPtr: usize,
  rightPtr: usize,
  width: u32,
  float: bool,
  forwardPtr: usize,
  rows: u32,
  backwardPtr: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    const before = load<i32>(backwardPtr + (row << 2));
    const after = load<i32>(forwardPtr + (row << 2));
    const own = leftPtr + row * width;
    const nearer = farther(rightPtr + before * width, own, own, rightPtr + after * width, width, float);
    store<i32>(backwardPtr + (row << 2), select(after, before, i32(before < 0) | (i32(after >= 0) & i32(nearer))));
  }
}
