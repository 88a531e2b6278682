// Seeded 64-bit hashes. Of a key's hash, the high half picks its bucket, and the low half its partition and its tag.
import { firstBytes } from './keys';

const GOLDEN: u64 = 0x9e3779b97f4a7c15;
const STIR: u64 = 0xd6e8feb86659fd93;

/** @inline */
export function joinSeed(low: u32, high: u32): u64 {
  return (u64(high) << 32) | low;
}

/** One to one. The shift brings the first product's good high bits down for the second to spread. @inline */
function mix(word: u64, odd: u64): u64 {
  const product = word * GOLDEN;
  return (product ^ (product >> 32)) * odd;
}

/** The hash of a key of 4, 8 or 16 bytes. @inline */
export function hashKey(keyPtr: usize, width: u32, seed: u64): u64 {
  const hash = mix((width == 4 ? u64(load<u32>(keyPtr)) : load<u64>(keyPtr)) ^ seed, STIR);
  return width == 16 ? mix(rotl(hash, 32) ^ load<u64>(keyPtr, 8), STIR) : hash;
}

/** Hashes rows of bytes. The second multiplier is secret too, so that no pair of rows collides under every seed. */
export function hashBytes(
  offsetsPtr: usize,
  bytesPtr: usize,
  rows: u32,
  seedLow: u32,
  seedHigh: u32,
  outPtr: usize,
): void {
  const seed = joinSeed(seedLow, seedHigh);
  const odd = mix(seed, STIR) | 1;
  for (let row: u32 = 0; row < rows; row++) {
    let at = bytesPtr + load<u32>(offsetsPtr + (row << 2));
    const endPtr = bytesPtr + load<u32>(offsetsPtr + (row << 2), 4);
    let a = seed;
    let b = u64(endPtr - at) * odd;
    for (; at + 16 < endPtr; at += 16) {
      a = rotl(mix(a ^ load<u64>(at), odd), 29);
      b = rotl(mix(b ^ load<u64>(at, 8), odd), 29);
    }
    const last = firstBytes(v128.load(at), u32(endPtr - at));
    a = rotl(mix(a ^ i64x2.extract_lane(last, 0), odd), 29);
    store<u64>(outPtr + (row << 3), a + mix(b ^ i64x2.extract_lane(last, 1), odd));
  }
}
