// Probe: gives each probe row the id of its key, or -1. build.ts and table.ts draw the tables.
import { bucketsOf, search, Table } from './table';

/** Looks up ordinals in a direct table. */
export function findDirect(directPtr: usize, span: u32, ordinalsPtr: usize, rows: u32, idsPtr: usize): void {
  const spans = i32x4.splat(span);
  let at: usize = 0;
  for (; at + 16 <= rows << 2; at += 16) {
    const offsets = i32x4.shl(i32x4.min_u(v128.load(ordinalsPtr + at), spans), 2);
    const a = load<i32>(directPtr + i32x4.extract_lane(offsets, 0));
    const b = load<i32>(directPtr + i32x4.extract_lane(offsets, 1));
    const c = load<i32>(directPtr + i32x4.extract_lane(offsets, 2));
    const d = load<i32>(directPtr + i32x4.extract_lane(offsets, 3));
    store<i32>(idsPtr + at, a);
    store<i32>(idsPtr + at, b, 4);
    store<i32>(idsPtr + at, c, 8);
    store<i32>(idsPtr + at, d, 12);
  }
  for (; at < rows << 2; at += 4) {
    store<i32>(idsPtr + at, load<i32>(directPtr + (min(load<u32>(ordinalsPtr + at), span) << 2)));
  }
}

/** @inline */
function findAs(tablePtr: usize, width: u32, keysPtr: usize, rows: u32, idsPtr: usize, idStride: u32): void {
  const table = changetype<Table>(tablePtr);
  const bucketsPtr = bucketsOf(tablePtr);
  const buckets = table.buckets;
  const seed = table.seed;
  const endPtr = keysPtr + rows * width;
  let out = idsPtr;
  for (let keyPtr = keysPtr; keyPtr < endPtr; keyPtr += width, out += idStride) {
    const found = search(bucketsPtr, buckets, keyPtr, width, seed);
    store<i32>(out, found | (found >> 31));
  }
}

/** Looks up keys in a hash table. Ids are written `idStride` bytes apart, so they can take the keys' places. */
export function findKeys(tablePtr: usize, keysPtr: usize, rows: u32, idsPtr: usize, idStride: u32): void {
  const width = changetype<Table>(tablePtr).width;
  if (width == 4) findAs(tablePtr, 4, keysPtr, rows, idsPtr, idStride);
  else if (width == 8) findAs(tablePtr, 8, keysPtr, rows, idsPtr, idStride);
  else findAs(tablePtr, 16, keysPtr, rows, idsPtr, idStride);
}
