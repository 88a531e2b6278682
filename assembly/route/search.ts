// The search for a key's range. Every key is first made into one signed word of 4 or 8 bytes.
//
//   tree     a header of 64 bytes, with each level's offset from the header, and then the levels from the root down
//   node     one cache line of ascending words: 16 narrow or 8 wide. Node j's children are j * (words + 1) and on.
//   limits   two i64, the least and greatest that a digit tells apart
import { getBit } from '../column/bits';

const NODE_SHIFT: u32 = 6;
const SIGN: i64 = i64.MIN_VALUE;

/** @inline */
function below<T>(key: v128, ptr: usize): v128 {
  const low = i16x8.narrow_i32x4_s(v128.gt<T>(key, v128.load(ptr)), v128.gt<T>(key, v128.load(ptr, 16)));
  const high = i16x8.narrow_i32x4_s(v128.gt<T>(key, v128.load(ptr, 32)), v128.gt<T>(key, v128.load(ptr, 48)));
  return i8x16.narrow_i16x8_s(low, high);
}

/** From a node's offset in its level, to the offset of the child that holds `key`. @inline */
function descend<T>(levelPtr: usize, node: u32, key: v128): u32 {
  // A wide word sets two bits of the mask.
  const bits = popcnt(i8x16.bitmask(below<T>(key, levelPtr + node)));
  return sizeof<T>() == 4 ? node * 17 + (bits << NODE_SHIFT) : node * 9 + (bits << (NODE_SHIFT - 1));
}

/** Eight keys go down together, so that one's cache miss waits beside the others'. @inline */
function searchAs<T>(treePtr: usize, depth: u32, base: u32, keysPtr: usize, rows: u32, outPtr: usize): void {
  const lastLevel = treePtr + (depth << 2);
  let at = keysPtr;
  for (let out = outPtr; out < outPtr + (rows << 2); out += 32, at += 8 * sizeof<T>()) {
    let a: u32 = 0;
    let b: u32 = 0;
    let c: u32 = 0;
    let d: u32 = 0;
    let e: u32 = 0;
    let f: u32 = 0;
    let g: u32 = 0;
    let h: u32 = 0;
    for (let level = treePtr; level < lastLevel; level += 4) {
      const levelPtr = treePtr + load<u32>(level);
      a = descend<T>(levelPtr, a, v128.load_splat<T>(at));
      b = descend<T>(levelPtr, b, v128.load_splat<T>(at, sizeof<T>()));
      c = descend<T>(levelPtr, c, v128.load_splat<T>(at, 2 * sizeof<T>()));
      d = descend<T>(levelPtr, d, v128.load_splat<T>(at, 3 * sizeof<T>()));
      e = descend<T>(levelPtr, e, v128.load_splat<T>(at, 4 * sizeof<T>()));
      f = descend<T>(levelPtr, f, v128.load_splat<T>(at, 5 * sizeof<T>()));
      g = descend<T>(levelPtr, g, v128.load_splat<T>(at, 6 * sizeof<T>()));
      h = descend<T>(levelPtr, h, v128.load_splat<T>(at, 7 * sizeof<T>()));
    }
    store<u32>(out, base + (a >> NODE_SHIFT));
    store<u32>(out, base + (b >> NODE_SHIFT), 4);
    store<u32>(out, base + (c >> NODE_SHIFT), 8);
    store<u32>(out, base + (d >> NODE_SHIFT), 12);
    store<u32>(out, base + (e >> NODE_SHIFT), 16);
    store<u32>(out, base + (f >> NODE_SHIFT), 20);
    store<u32>(out, base + (g >> NODE_SHIFT), 24);
    store<u32>(out, base + (h >> NODE_SHIFT), 28);
  }
}

/** For each key of `width` bytes, writes `base` plus the number of the tree's words that are less than it. */
export function searchTree(
  treePtr: usize,
  depth: u32,
  base: u32,
  keysPtr: usize,
  width: u32,
  rows: u32,
  outPtr: usize,
): void {
  if (width == 4) searchAs<i32>(treePtr, depth, base, keysPtr, rows, outPtr);
  else searchAs<i64>(treePtr, depth, base, keysPtr, rows, outPtr);
}

/**
 * Writes slots [from, to) of one level of a tree of `count` ascending 64-bit words. One step right in that level passes
 * `stride` words. Slots past the last word get the greatest word, which is less than no key.
 */
export function fillLevel(
  levelPtr: usize,
  width: u32,
  from: u32,
  to: u32,
  stride: u32,
  wordsPtr: usize,
  count: u32,
): void {
  const slotShift = NODE_SHIFT - ctz(width);
  for (let slot = from; slot < to; slot++) {
    const index = u64(slot + (slot >> slotShift) + 1) * stride - 1;
    const word =
      index < count ? load<i64>(wordsPtr + (u32(index) << 3)) : width == 4 ? i64(i32.MAX_VALUE) : i64.MAX_VALUE;
    if (width == 4) store<i32>(levelPtr + (slot << 2), i32(word));
    else store<i64>(levelPtr + (slot << 3), word);
  }
}

/** Sets the 32-bit words whose validity bit is clear to `value`. */
export function fillNulls(wordsPtr: usize, rows: u32, validityPtr: usize, value: u32): void {
  for (let row: u32 = 0; row < rows; row++) {
    const at = wordsPtr + (row << 2);
    store<u32>(at, select(load<u32>(at), value, getBit(validityPtr, row)));
  }
}

/** Two rows as digits: 0 for a null, and otherwise the word, held within the limits, counted from 1. @inline */
function digitPair(wordsPtr: usize, width: u32, validityPtr: usize, row: u32, least: v128, greatest: v128): v128 {
  let words = width == 4 ? v128.load32x2_s(wordsPtr + (row << 2)) : v128.load(wordsPtr + (row << 3));
  words = v128.bitselect(least, words, i64x2.gt_s(least, words));
  words = v128.bitselect(greatest, words, i64x2.gt_s(words, greatest));
  const digits = i64x2.add(i64x2.sub(words, least), i64x2.splat(1));
  if (!validityPtr) return digits;
  const bits = i64x2.splat(u32(load<u8>(validityPtr + (row >> 3))) >> (row & 7));
  return v128.andnot(digits, i64x2.eq(v128.and(bits, i64x2(1, 2)), i64x2.splat(0)));
}

/**
 * Makes one word of two, which orders rows by the first and then by the second, whose digit takes the low `shift` bits.
 * `limitsPtr` holds the first's limits and then the second's.
 */
export function joinDigits(
  firstPtr: usize,
  firstWidth: u32,
  firstValidityPtr: usize,
  secondPtr: usize,
  secondWidth: u32,
  secondValidityPtr: usize,
  limitsPtr: usize,
  shift: u32,
  rows: u32,
  outPtr: usize,
  outWidth: u32,
): void {
  const firstLeast = v128.load64_splat(limitsPtr);
  const firstGreatest = v128.load64_splat(limitsPtr, 8);
  const secondLeast = v128.load64_splat(limitsPtr, 16);
  const secondGreatest = v128.load64_splat(limitsPtr, 24);
  const sign = i64x2.splat(outWidth == 4 ? 0x80000000 : SIGN);
  for (let row: u32 = 0; row < rows; row += 2) {
    const first = digitPair(firstPtr, firstWidth, firstValidityPtr, row, firstLeast, firstGreatest);
    const second = digitPair(secondPtr, secondWidth, secondValidityPtr, row, secondLeast, secondGreatest);
    const words = v128.xor(v128.or(i64x2.shl(first, shift), second), sign);
    if (outWidth == 4) v128.store64_lane(outPtr + (row << 2), i32x4.shuffle(words, words, 0, 2, 0, 2), 0);
    else v128.store(outPtr + (row << 3), words);
  }
}
