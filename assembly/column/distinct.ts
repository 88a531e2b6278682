// Numbers distinct values in the order that they are first seen, which is how dictionaries are merged.
//
//   pool    | count | end | record | record | ...       `end` is the position of the next record
//   record  | hash | length | number | bytes |          a null has the length -1 and no bytes
//   slots   u32 x a power of two: a record's position in the pool, or 0. Probing is linear.
//
// The pool holds positions and not addresses, so it can be moved when it grows.
import { isValid } from './append';

const HEADER_BYTES: u32 = 8;
const RECORD_BYTES: u32 = 12;

/** The slot of the record that equals the one at `recordPtr`, or else the empty slot where that belongs. */
function findSlot(slotsPtr: usize, mask: u32, poolPtr: usize, recordPtr: usize): usize {
  const length = load<i32>(recordPtr, 4);
  let slotPtr: usize;
  for (let slot = load<u32>(recordPtr); ; slot++) {
    slotPtr = slotsPtr + ((slot & mask) << 2);
    const otherPtr = poolPtr + load<u32>(slotPtr);
    if (otherPtr == poolPtr) break;
    if (load<u64>(otherPtr) != load<u64>(recordPtr)) continue;
    let same = 0;
    while (same < length && load<u8>(otherPtr + same, RECORD_BYTES) == load<u8>(recordPtr + same, RECORD_BYTES)) same++;
    if (same >= length) break;
  }
  return slotPtr;
}

/** @inline */
function recordBytes(recordPtr: usize): u32 {
  return RECORD_BYTES + max(load<i32>(recordPtr, 4), 0);
}

/** Fills cleared slots with the pool's records. */
export function placeValues(slotsPtr: usize, mask: u32, poolPtr: usize): void {
  for (let at = HEADER_BYTES; at < load<u32>(poolPtr, 4); at += recordBytes(poolPtr + at)) {
    store<u32>(findSlot(slotsPtr, mask, poolPtr, poolPtr + at), at);
  }
}

/**
 * Writes the number of each row's value, and for each new number, its row at `firstRowsPtr[number]`.
 * The pool and the slots must have room for every row. `hashesPtr` has the rows' 64-bit hashes.
 */
export function numberValues(
  slotsPtr: usize,
  mask: u32,
  poolPtr: usize,
  hashesPtr: usize,
  offsetsPtr: usize,
  bytesPtr: usize,
  validityPtr: usize,
  rows: u32,
  numbersPtr: usize,
  firstRowsPtr: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    // Each value is written as the next record, which is kept only if it is new.
    const count = load<u32>(poolPtr);
    const end = load<u32>(poolPtr, 4);
    const recordPtr = poolPtr + end;
    store<i64>(recordPtr, -1);
    store<u32>(recordPtr, count, 8);
    if (isValid(validityPtr, row)) {
      const start = load<u32>(offsetsPtr + (row << 2));
      const length = load<u32>(offsetsPtr + (row << 2), 4) - start;
      store<u32>(recordPtr, load<u32>(hashesPtr + (row << 3), 4));
      store<u32>(recordPtr, length, 4);
      memory.copy(recordPtr + RECORD_BYTES, bytesPtr + start, length);
    }
    const slotPtr = findSlot(slotsPtr, mask, poolPtr, recordPtr);
    if (!load<u32>(slotPtr)) {
      store<u32>(slotPtr, end);
      store<u32>(poolPtr, count + 1);
      store<u32>(poolPtr, end + recordBytes(recordPtr), 4);
      store<u32>(firstRowsPtr + (count << 2), row);
    }
    store<u32>(numbersPtr + (row << 2), load<u32>(poolPtr + load<u32>(slotPtr), 8));
  }
}
