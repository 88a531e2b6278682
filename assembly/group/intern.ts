// Interning numbers distinct keys 0, 1, 2 and so on, in the order that they are first seen.
//
//   slots    u64 x 2^bits: a key's 32-bit tag above its id + 1, or 0 if empty. A tag's high bits are its first slot.
//   keys     the distinct keys, by id: records of `width` bytes or, where `width` is 0, bytes with u32 offsets
//   direct   i32 for each ordinal: its id, or -1
//   firsts   the rows that brought a new key, in order
import { copyBytes } from '../column/take';
import { WARMED_ROWS } from '../engine/warm';
import { sameBytes } from '../keys/encode';

/** Hashes records of a multiple of 8 bytes. The high half of each hash is its tag. */
export function hashRecords(
  recordsPtr: usize,
  width: u32,
  rows: u32,
  seedLow: u32,
  seedHigh: u32,
  outPtr: usize,
): void {
  const seed = (u64(seedHigh) << 32) | seedLow;
  const odd = (seed * 0xd6e8feb86659fd93) | 1;
  let at = recordsPtr;
  for (let out = outPtr; out < outPtr + (rows << 3); out += 8) {
    let hash = seed;
    for (const endPtr = at + width; at < endPtr; at += 8) {
      const product = (hash ^ load<u64>(at)) * 0x9e3779b97f4a7c15;
      hash = (product ^ (product >> 32)) * odd;
    }
    store<u64>(out, hash);
  }
}

/**
 * Writes each row's id, adds the keys that are new, and returns the new count of keys. There must be room for every row
 * to be new.
 */
export function internKeys(
  slotsPtr: usize,
  bits: u32,
  keysPtr: usize,
  keyOffsetsPtr: usize,
  known: u32,
  width: u32,
  valuesPtr: usize,
  offsetsPtr: usize,
  hashesPtr: usize,
  rows: u32,
  idsPtr: usize,
  firstsPtr: usize,
): u32 {
  const mask = (u32(1) << bits) - 1;
  let count = known;
  for (let row: u32 = 0; row < rows; row++) {
    if (row % WARMED_ROWS == 0) {
      const end = min(rows, row + WARMED_ROWS);
      for (let i = row; i < end; i++) load<u8>(slotsPtr + ((load<u32>(hashesPtr + (i << 3), 4) >> (32 - bits)) << 3));
    }
    const tag = load<u32>(hashesPtr + (row << 3), 4);
    const start = width ? row * width : load<u32>(offsetsPtr + (row << 2));
    const length = width ? width : load<u32>(offsetsPtr + (row << 2), 4) - start;
    let id: u32 = 0;
    for (let slot = tag >> (32 - bits); ; slot = (slot + 1) & mask) {
      const slotPtr = slotsPtr + (slot << 3);
      id = load<u32>(slotPtr) - 1;
      if (i32(id) < 0) {
        id = count++;
        store<u64>(slotPtr, (u64(tag) << 32) | count);
        const end = width ? id * width : load<u32>(keyOffsetsPtr + (id << 2));
        copyBytes(keysPtr + end, valuesPtr + start, length);
        if (!width) store<u32>(keyOffsetsPtr + (id << 2), end + length, 4);
        store<u32>(firstsPtr + ((id - known) << 2), row);
        break;
      }
      if (load<u32>(slotPtr, 4) != tag) continue;
      const theirs = width ? id * width : load<u32>(keyOffsetsPtr + (id << 2));
      if (!width && load<u32>(keyOffsetsPtr + (id << 2), 4) - theirs != length) continue;
      if (sameBytes(keysPtr + theirs, valuesPtr + start, length)) break;
    }
    store<u32>(idsPtr + (row << 2), id);
  }
  return count;
}

/** Moves `count` slots into a larger, cleared table. Their tags say where they go, so no key is read. */
export function moveSlots(fromPtr: usize, count: u32, slotsPtr: usize, bits: u32): void {
  const mask = (u32(1) << bits) - 1;
  for (let at = fromPtr; at < fromPtr + (count << 3); at += 8) {
    if (!load<u32>(at)) continue;
    let slot = load<u32>(at, 4) >> (32 - bits);
    while (load<u32>(slotsPtr + (slot << 3))) slot = (slot + 1) & mask;
    store<u64>(slotsPtr + (slot << 3), load<u64>(at));
  }
}

/** The same as {@link internKeys}, for ordinals that all have a place in a direct table. */
export function internOrdinals(
  directPtr: usize,
  known: u32,
  ordinalsPtr: usize,
  rows: u32,
  idsPtr: usize,
  firstsPtr: usize,
): u32 {
  let count = known;
  for (let first: u32 = 0; first < rows; first += WARMED_ROWS) {
    const end = min(rows, first + WARMED_ROWS);
    // Most blocks have no new key. In the others, this first pass has brought the slots into the cache.
    let signs = 0;
    for (let at = first << 2; at < end << 2; at += 4) {
      const id = load<i32>(directPtr + (load<u32>(ordinalsPtr + at) << 2));
      store<i32>(idsPtr + at, id);
      signs |= id;
    }
    for (let row = first; signs < 0 && row < end; row++) {
      // No branch on whether the key is new: a row is always noted, and counted only if it is.
      const slotPtr = directPtr + (load<u32>(ordinalsPtr + (row << 2)) << 2);
      const found = load<i32>(slotPtr);
      const id = select<i32>(count, found, found < 0);
      store<i32>(slotPtr, id);
      store<i32>(idsPtr + (row << 2), id);
      store<u32>(firstsPtr + ((count - known) << 2), row);
      count += u32(found) >> 31;
    }
  }
  return count;
}
