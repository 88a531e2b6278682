// Build: gives each build row the id of its key. table.ts draws the hash table.
//
//   ids     i32 x rows. Going in, each is its row's number, or -1 for a key that can match nothing, which is skipped.
//   direct  i32 x (span + 1): the id of each ordinal, or -1. The last stands for every ordinal out of range.
import { BUCKET_BYTES, bucketsOf, SLOTS_OFFSET, search, Table, tagOf } from './table';

/** Inserts ordinals into a direct table. Returns how many were already there. */
export function insertDirect(directPtr: usize, ordinalsPtr: usize, rows: u32, idsPtr: usize): u32 {
  let repeats: u32 = 0;
  for (let at: usize = 0; at < rows << 2; at += 4) {
    const row = load<i32>(idsPtr + at);
    if (row < 0) continue;
    const slotPtr = directPtr + (load<u32>(ordinalsPtr + at) << 2);
    const known = load<i32>(slotPtr);
    const id = known ^ (~row & (known >> 31));
    store<i32>(slotPtr, id);
    store<i32>(idsPtr + at, id);
    repeats += u32(known >= 0);
  }
  return repeats;
}

/** @inline */
function insertAs(tablePtr: usize, width: u32, keysPtr: usize, rows: u32, idsPtr: usize): bool {
  const table = changetype<Table>(tablePtr);
  const bucketsPtr = bucketsOf(tablePtr);
  const buckets = table.buckets;
  const seed = table.seed;
  let size = table.size;
  let keyPtr = keysPtr;
  for (let at = idsPtr; at < idsPtr + (rows << 2); at += 4, keyPtr += width) {
    const row = load<i32>(at);
    if (row < 0) continue;
    const found = search(bucketsPtr, buckets, keyPtr, width, seed);
    if (found >= 0) {
      store<i32>(at, found);
      table.repeats++;
      continue;
    }
    if (size == table.capacity) return false;
    const bucketPtr = bucketsPtr + ~found * BUCKET_BYTES;
    const lanePtr = bucketPtr + (ctz(i32x4.bitmask(v128.load(bucketPtr, SLOTS_OFFSET))) << 2);
    store<u32>(lanePtr, tagOf(keyPtr, width, seed));
    store<i32>(lanePtr, width == 4 ? row : i32(size), SLOTS_OFFSET);
    if (width != 4) {
      const entryPtr = bucketsPtr + buckets * BUCKET_BYTES + size * (width + 4);
      if (width == 8) store<u64>(entryPtr, load<u64>(keyPtr));
      else v128.store(entryPtr, v128.load(keyPtr));
      store<i32>(entryPtr + width, row);
    }
    size++;
  }
  table.size = size;
  return true;
}

/** Inserts keys into a hash table. Returns false if it is full; the same ids can then go into a larger one. */
export function insertKeys(tablePtr: usize, keysPtr: usize, rows: u32, idsPtr: usize): bool {
  const width = changetype<Table>(tablePtr).width;
  if (width == 4) return insertAs(tablePtr, 4, keysPtr, rows, idsPtr);
  return width == 8 ? insertAs(tablePtr, 8, keysPtr, rows, idsPtr) : insertAs(tablePtr, 16, keysPtr, rows, idsPtr);
}

/** The first row whose id is an earlier row's number, or -1. */
export function firstRepeat(idsPtr: usize, rows: u32): i32 {
  for (let row: u32 = 0; row < rows; row++) if (load<u32>(idsPtr + (row << 2)) < row) return row;
  return -1;
}
