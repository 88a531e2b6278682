// Text and bytes are searched in rounds. Each round skips what a row's group of boundaries all share, and searches
// the next few bytes. A row that ties goes on to the next round, in a smaller group.
//
//   group    three u32: where the shared bytes start and end in a key, and where byte 0 of such a key is in `prefixes`
//   word     group number | `take` bytes after the shared ones | 4 bits: 1 + the bytes left, counted up to take + 1
//   outcome  an i32: the result, or the complement of a group in the next round
//   pending  the numbers of the rows still tied; 0 in the first round, when all are, in group 0
import { loadBigEndian, mismatch } from '../keys/order';

const GROUP_BYTES: u32 = 12;
const LENGTH_BITS: u64 = 4;

/** Writes each pending row's word. A row that lacks its group's shared bytes gets the group's least or greatest. */
export function textWords(
  offsetsPtr: usize,
  bytesPtr: usize,
  pendingPtr: usize,
  count: u32,
  outcomesPtr: usize,
  groupsPtr: usize,
  prefixesPtr: usize,
  take: u32,
  outPtr: usize,
): void {
  const digitBits = u64(take << 3) + LENGTH_BITS;
  const greatest = (u64(1) << digitBits) - 1;
  for (let i: u32 = 0; i < count; i++) {
    let row = i;
    let group: u32 = 0;
    if (pendingPtr) {
      row = load<u32>(pendingPtr + (i << 2));
      group = ~load<u32>(outcomesPtr + (row << 2));
    }
    const groupPtr = groupsPtr + group * GROUP_BYTES;
    const end = load<u32>(groupPtr, 4);
    const prefixPtr = prefixesPtr + load<u32>(groupPtr, 8);
    const offset = load<u32>(offsetsPtr + (row << 2));
    const length = load<u32>(offsetsPtr + (row << 2), 4) - offset;
    const textPtr = bytesPtr + offset;
    const shared = min(length, end);
    const at = mismatch(textPtr, prefixPtr, load<u32>(groupPtr), shared);
    let digit: u64 = 0;
    if (at < shared) digit = select(greatest, u64(0), load<u8>(textPtr + at) > load<u8>(prefixPtr + at));
    else if (length >= end) {
      const left = min(length - end, take + 1);
      const kept = loadBigEndian(textPtr + end) & ~(u64.MAX_VALUE >> u64(min(left, take) << 3));
      digit = (kept >> (64 - digitBits)) | u64(left + 1);
    }
    store<u64>(outPtr + (i << 3), ((u64(group) << digitBits) | digit) ^ (u64(1) << 63));
  }
}

/** Looks up each pending row's outcome by its place in the tree. Lists the rows that still tie, and counts them. */
export function settleText(
  placesPtr: usize,
  tablePtr: usize,
  pendingPtr: usize,
  count: u32,
  outcomesPtr: usize,
  tiedPtr: usize,
): u32 {
  let tied: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const row = pendingPtr ? load<u32>(pendingPtr + (i << 2)) : i;
    const outcome = load<u32>(tablePtr + (load<u32>(placesPtr + (i << 2)) << 2));
    store<u32>(outcomesPtr + (row << 2), outcome);
    store<u32>(tiedPtr + (tied << 2), row);
    tied += outcome >> 31;
  }
  return tied;
}
