// A small cache of the ids of short text. Text that groups rows mostly has few values, and nearly all are found here.
//
//   entry   | up to 15 bytes, then zeros | their count + 1 | id | unused |      32 bytes; all zeros if empty
//
// A value has one place, and takes it from any other. Longer text is never cached.
import { firstBytes } from '../keys/encode';

/** @inline */
function keyAt(offsetPtr: usize, bytesPtr: usize): v128 {
  const start = load<u32>(offsetPtr);
  const length = min<u32>(load<u32>(offsetPtr, 4) - start, 16);
  return i8x16.replace_lane(firstBytes(v128.load(bytesPtr + start), length), 15, i8(length + 1));
}

/** @inline */
function entryOf(cachePtr: usize, bits: u32, key: v128): usize {
  const mixed = u64(i64x2.extract_lane(key, 0) + rotl(i64x2.extract_lane(key, 1), 29)) * 0x9e3779b97f4a7c15;
  return cachePtr + (u32(mixed >> u64(64 - bits)) << 5);
}

/** Writes the id of each row that is in a cache of 2^`bits` entries. Lists the other rows, and returns how many they are. */
export function recallText(
  cachePtr: usize,
  bits: u32,
  offsetsPtr: usize,
  bytesPtr: usize,
  rows: u32,
  idsPtr: usize,
  missedPtr: usize,
): u32 {
  let missed = missedPtr;
  for (let row: u32 = 0; row < rows; row++) {
    const key = keyAt(offsetsPtr + (row << 2), bytesPtr);
    const entryPtr = entryOf(cachePtr, bits, key);
    store<u32>(idsPtr + (row << 2), load<u32>(entryPtr, 16));
    store<u32>(missed, row);
    missed += u32(v128.any_true(v128.xor(v128.load(entryPtr), key))) << 2;
  }
  return u32(missed - missedPtr) >> 2;
}

/** Puts rows into the cache, with their ids. */
export function rememberText(
  cachePtr: usize,
  bits: u32,
  offsetsPtr: usize,
  bytesPtr: usize,
  rows: u32,
  idsPtr: usize,
): void {
  for (let at: usize = 0; at < rows << 2; at += 4) {
    const key = keyAt(offsetsPtr + at, bytesPtr);
    if (i8x16.extract_lane_u(key, 15) > 16) continue;
    const entryPtr = entryOf(cachePtr, bits, key);
    v128.store(entryPtr, key);
    store<u32>(entryPtr, load<u32>(idsPtr + at), 16);
  }
}
