// From levels, u32 for each entry, to validity bitmaps and list offsets. Parquet stores no value for a null, so values
// are decoded side by side and then moved apart.
import { getBit } from '../column/bits';

/** Sets a bit for each word that equals `value`. `bitsPtr` may be `wordsPtr`. */
export function packEqual(wordsPtr: usize, count: u32, value: u32, bitsPtr: usize): void {
  const wanted = i32x4.splat(value);
  for (let at = wordsPtr, out = bitsPtr; at < wordsPtr + (count << 2); at += 32, out++) {
    const low = i32x4.bitmask(i32x4.eq(v128.load(at), wanted));
    store<u8>(out, low | (i32x4.bitmask(i32x4.eq(v128.load(at, 16), wanted)) << 4));
  }
}

/** Counts the words that equal `value`. */
export function countEqual(wordsPtr: usize, count: u32, value: u32): u32 {
  const wanted = i32x4.splat(value);
  const endPtr = wordsPtr + (count << 2);
  let total: u32 = 0;
  let at = wordsPtr;
  for (; at + 16 <= endPtr; at += 16) total += popcnt(i32x4.bitmask(i32x4.eq(v128.load(at), wanted)));
  for (; at < endPtr; at += 4) total += u32(load<u32>(at) == value);
  return total;
}

/**
 * Finds the slots of one field of a nested column, by the rule on `Levels` in src/io/parquet/format/schema.ts. It sets
 * their bits in a zeroed bitmap and, for a list, writes their offsets. `totalsPtr` holds the slots and the list's
 * items found so far. A `repetitionsPtr` of 0 stands for zeros.
 */
export function findSlots(
  definitionsPtr: usize,
  repetitionsPtr: usize,
  count: u32,
  repetition: u32,
  floor: u32,
  definition: u32,
  validityPtr: usize,
  offsetsPtr: usize,
  totalsPtr: usize,
): void {
  let slots = load<u32>(totalsPtr);
  let items = load<u32>(totalsPtr, 4);
  for (let at: usize = 0; at < count << 2; at += 4) {
    const defined = load<u32>(definitionsPtr + at);
    const repeated = repetitionsPtr ? load<u32>(repetitionsPtr + at) : 0;
    if (repeated <= repetition && defined >= floor) {
      const bytePtr = validityPtr + (slots >> 3);
      store<u8>(bytePtr, u32(load<u8>(bytePtr)) | (u32(defined >= definition) << (slots & 7)));
      if (offsetsPtr) store<u32>(offsetsPtr + (slots << 2), items);
      slots++;
    }
    // A list's items are one level further in, of both kinds.
    items += u32(repeated <= repetition + 1 && defined > definition);
  }
  store<u32>(totalsPtr, slots);
  store<u32>(totalsPtr, items, 4);
}

/** @inline */
function spreadScalars<T>(valuesPtr: usize, bitsPtr: usize, from: u32, to: u32, stored: u32, repeat: bool): u32 {
  let left = stored;
  for (let slot = to; slot > from; ) {
    const bit = getBit(bitsPtr, --slot);
    const value = load<T>(valuesPtr + left * sizeof<T>() - sizeof<T>());
    store<T>(valuesPtr + slot * sizeof<T>(), value & -(<T>(bit | u32(repeat))));
    left -= bit;
  }
  return left;
}

/**
 * Moves values of `width` bytes back to the slots [from, to) whose bits are set, last first. `stored` is the number of
 * set bits before `to`, and the result is the number before `from`. A gap is zeroed; but with `repeat` it gets the
 * 4-byte value before it, which suits the ends of text.
 */
export function spread(
  valuesPtr: usize,
  width: u32,
  bitsPtr: usize,
  from: u32,
  to: u32,
  stored: u32,
  repeat: bool,
): u32 {
  if (width == 4) return spreadScalars<i32>(valuesPtr, bitsPtr, from, to, stored, repeat);
  if (width == 8) return spreadScalars<i64>(valuesPtr, bitsPtr, from, to, stored, false);
  let left = stored;
  for (let slot = to; slot > from; ) {
    const bit = getBit(bitsPtr, --slot);
    left -= bit;
    const source = valuesPtr + left * width;
    const target = valuesPtr + slot * width;
    let byte: u32 = 0;
    for (; byte + 8 <= width; byte += 8) store<i64>(target + byte, load<i64>(source + byte) & -i64(bit));
    for (; byte < width; byte++) store<u8>(target + byte, u32(load<u8>(source + byte)) & -bit);
  }
  return left;
}
