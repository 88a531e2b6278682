// The order of keys, for every kernel that needs it. A value becomes one or more signed words, the most significant
// first, which sort as the values do. src/keys/order.ts states the order.
import { loadInteger } from '../column/convert';

/** The bytes of text that one word holds. Its last byte counts those that are left. */
export const WORD_TEXT_BYTES: u32 = 7;

/** The word of an integer of 1 to 8 bytes. An unsigned one moves down by half of its range. @inline */
export function integerWord(ptr: usize, width: u32, signed: bool): i64 {
  return loadInteger(ptr, width, signed) - (signed ? 0 : i64(1) << i64((width << 3) - 1));
}

/** The word of a canonical double's bits. Given the word, it returns the bits. @inline */
export function floatWord(bits: i64): i64 {
  return bits ^ ((bits >> 63) >>> 1);
}

/** Eight bytes as a number, the first being the most significant. @inline */
export function loadBigEndian(ptr: usize): u64 {
  const bytes = v128.load64_zero(ptr);
  return i64x2.extract_lane(i8x16.shuffle(bytes, bytes, 7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8), 0);
}

/** The word of the first seven of `length` bytes. Its last byte is the length, or 8 if more bytes follow. @inline */
export function bytesWord(ptr: usize, length: u32): i64 {
  const kept = loadBigEndian(ptr) & ~(u64.MAX_VALUE >> u64(min(length, WORD_TEXT_BYTES) << 3));
  return i64(kept | u64(min(length, WORD_TEXT_BYTES + 1))) ^ i64.MIN_VALUE;
}

/** The first place in [start, end) where two strings differ, or a place that is not before `end`. @inline */
export function mismatch(aPtr: usize, bPtr: usize, start: u32, end: u32): u32 {
  let at = start;
  for (; at < end; at += 16) {
    const different = i8x16.bitmask(i8x16.ne(v128.load(aPtr + at), v128.load(bPtr + at)));
    if (different) return at + ctz(different);
  }
  return at;
}

/** Orders two rows of text or bytes, each given by the address of its offset and of its column's bytes. @inline */
export function compareBytes(aOffsetPtr: usize, aBytesPtr: usize, bOffsetPtr: usize, bBytesPtr: usize): i32 {
  const aLength = load<u32>(aOffsetPtr, 4) - load<u32>(aOffsetPtr);
  const bLength = load<u32>(bOffsetPtr, 4) - load<u32>(bOffsetPtr);
  const a = aBytesPtr + load<u32>(aOffsetPtr);
  const b = bBytesPtr + load<u32>(bOffsetPtr);
  const shared = min(aLength, bLength);
  const at = mismatch(a, b, 0, shared);
  return at < shared ? i32(load<u8>(a + at)) - i32(load<u8>(b + at)) : i32(aLength - bLength);
}

/** Orders two signed integers of 16 or 32 bytes. @inline */
export function compareWide(aPtr: usize, bPtr: usize, width: u32): i32 {
  for (let at = width; at > 0; at -= 8) {
    const a = integerWord(aPtr + at - 8, 8, at == width);
    const b = integerWord(bPtr + at - 8, 8, at == width);
    if (a != b) return a < b ? -1 : 1;
  }
  return 0;
}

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

/** Writes the words of integers that lie `stride` bytes apart. */
export function orderIntegers(
  valuesPtr: usize,
  stride: u32,
  width: u32,
  signed: bool,
  rows: u32,
  outPtr: usize,
  outWidth: u32,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    store<i64>(outPtr + row * outWidth, integerWord(valuesPtr + row * stride, width, signed));
  }
}

/** Turns canonical doubles, in place, into their words: {@link floatWord}, two at a time. */
export function orderFloats(valuesPtr: usize, rows: u32): void {
  for (let at = valuesPtr; at < valuesPtr + (rows << 3); at += 16) {
    const bits = v128.load(at);
    v128.store(at, v128.xor(bits, i64x2.shr_u(i64x2.shr_s(bits, 63), 1)));
  }
}
