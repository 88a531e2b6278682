// The hash table. It holds each distinct key once, with its id: the number of the first build row that has it.
//
//   bucket  | tag tag tag tag | slot slot slot slot |    32 bytes, filled from the left; an empty slot is -1
//   entry   | key (8 or 16 bytes) | id |
//
// A 4-byte key is its own tag, and its slot is its id. A wider key's tag is half of its hash, and its slot is the
// number of its entry. A key whose bucket is full goes to the next, and the first follows the last.
import { hashKey, joinSeed } from './hash';

export const BUCKET_BYTES: u32 = 32;
export const SLOTS_OFFSET: u32 = 16;
const LAST_SLOT_OFFSET: u32 = 28;

/** The first 64 bytes of a table's block. Its buckets follow, and then its entries. */
@unmanaged
export class Table {
  seed: u64;
  width: u32;
  buckets: u32;
  /** The most keys that it takes, and how many it has. */
  capacity: u32;
  size: u32;
  /** The rows whose key was already there. */
  repeats: u32;
}

const HEADER_BYTES: u32 = 64;

/** @inline */
export function bucketsOf(tablePtr: usize): usize {
  return tablePtr + HEADER_BYTES;
}

/** The bytes of a table, of which {@link clearedBytes} must be set to 0xff before {@link openTable}. */
export function tableBytes(width: u32, buckets: u32, capacity: u32): f64 {
  return clearedBytes(buckets) + (width == 4 ? 0 : f64(capacity) * f64(width + 4));
}

/** The bytes of a table's header and buckets. */
export function clearedBytes(buckets: u32): f64 {
  return f64(HEADER_BYTES) + f64(buckets) * f64(BUCKET_BYTES);
}

/** Writes the header of an empty table. */
export function openTable(tablePtr: usize, width: u32, buckets: u32, capacity: u32, seedLow: u32, seedHigh: u32): void {
  const table = changetype<Table>(tablePtr);
  table.seed = joinSeed(seedLow, seedHigh);
  table.width = width;
  table.buckets = buckets;
  table.capacity = capacity;
  table.size = 0;
  table.repeats = 0;
}

/** How many of the rows inserted had a key that was already there. */
export function tableRepeats(tablePtr: usize): u32 {
  return changetype<Table>(tablePtr).repeats;
}

/** @inline */
export function tagOf(keyPtr: usize, width: u32, seed: u64): u32 {
  return width == 4 ? load<u32>(keyPtr) : u32(hashKey(keyPtr, width, seed));
}

/** @inline */
function sameKey(aPtr: usize, bPtr: usize, width: u32): bool {
  return width == 8 ? load<u64>(aPtr) == load<u64>(bPtr) : !v128.any_true(v128.xor(v128.load(aPtr), v128.load(bPtr)));
}

/**
 * A key's id; or, if it is absent, the complement of the number of the bucket where it belongs.
 * A hit and a miss take the same path. It loops only on a full bucket or a tag that misleads, both rare.
 * @inline
 */
export function search(bucketsPtr: usize, buckets: u32, keyPtr: usize, width: u32, seed: u64): i32 {
  const entriesPtr = bucketsPtr + buckets * BUCKET_BYTES;
  const hash = hashKey(keyPtr, width, seed);
  const tags = i32x4.splat(width == 4 ? load<u32>(keyPtr) : u32(hash));
  let bucket = u32(((hash >> 32) * buckets) >> 32);
  let bucketPtr = bucketsPtr + bucket * BUCKET_BYTES;
  let lanes = i32x4.bitmask(i32x4.eq(v128.load(bucketPtr), tags));
  let id: i32;
  while (true) {
    const slot = load<i32>(bucketPtr + (ctz(lanes | 16) << 2), SLOTS_OFFSET) | ((lanes - 1) >> 31);
    const absent = slot >> 31;
    let unsure = absent & ~load<i32>(bucketPtr, LAST_SLOT_OFFSET);
    id = slot;
    if (width != 4) {
      const entryPtr = entriesPtr + slot * (width + 4);
      id = load<i32>(entryPtr + width) | absent;
      unsure |= ~absent & (i32(sameKey(entryPtr, keyPtr, width)) - 1);
    }
    id ^= bucket & absent;
    if (unsure >= 0) break;
    if (absent) {
      bucket = bucket + 1 == buckets ? 0 : bucket + 1;
      bucketPtr = bucketsPtr + bucket * BUCKET_BYTES;
      lanes = i32x4.bitmask(i32x4.eq(v128.load(bucketPtr), tags));
    } else lanes &= lanes - 1;
  }
  return id;
}
