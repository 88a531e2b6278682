// The CRC-32 of gzip and of Parquet's pages, with no tables.
//
// The CRC's polynomial divides y^300 + y^155 + y^117 + y^89 + 1, where y is a shift by any power of two of bits. So a
// byte can be cleared, without changing the CRC, by XORing it into four later bytes. That clears all but the last few
// hundred bytes a vector at a time, and only those go through the CRC bit by bit.
//
//   block   REACH zeros | the bytes, which are overwritten

/** The shift, in bytes. At 1, a load would overlap stores that are still in flight. */
const SHIFT: u32 = 2;
const REACH: u32 = 300 * SHIFT;
const FAR: u32 = (300 - 89) * SHIFT;
const MIDDLE: u32 = (300 - 117) * SHIFT;
const NEAR: u32 = (300 - 155) * SHIFT;
const POLYNOMIAL: u32 = 0xedb88320;

/** What the cleared byte `distance` before `at` adds to it. @inline */
function carried(at: usize, distance: u32, clearedEnd: usize): u32 {
  return at - distance < clearedEnd ? load<u8>(at - distance) : 0;
}

/** Continues a CRC over `length` bytes. Pass 0 as `before` to start one. */
export function crc32(bytesPtr: usize, length: u32, before: i32): i32 {
  const cleared: u32 = length > REACH ? ((length - REACH) >> 4) << 4 : 0;
  const clearedEnd = bytesPtr + cleared;
  let crc = u32(~before);
  memory.fill(bytesPtr - REACH, 0, REACH);
  if (clearedEnd > bytesPtr) {
    store<u32>(bytesPtr, load<u32>(bytesPtr) ^ crc);
    crc = 0;
  }
  for (let at = bytesPtr - REACH; at < clearedEnd - REACH; at += 16) {
    const far = v128.xor(v128.load(at), v128.load(at, REACH - FAR));
    const near = v128.xor(v128.load(at, REACH - MIDDLE), v128.load(at, REACH - NEAR));
    v128.store(at, v128.xor(v128.xor(far, v128.load(at, REACH)), near), REACH);
  }
  for (let at = clearedEnd; at < bytesPtr + length; at++) {
    crc ^= u32(load<u8>(at)) ^ carried(at, REACH, clearedEnd) ^ carried(at, FAR, clearedEnd);
    crc ^= carried(at, MIDDLE, clearedEnd) ^ carried(at, NEAR, clearedEnd);
    for (let bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (POLYNOMIAL & -(crc & 1));
  }
  return ~crc;
}
