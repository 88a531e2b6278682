// Parquet's mix of run lengths and bit packing, which holds levels, dictionary codes and booleans.
//
//   a run   varint: length << 1        the value, in whole bytes
//           varint: groups << 1 | 1    groups of eight values, each `width` bytes, low bits first
//   out     u32 x values
import {
  bitsAt,
  bytesLeft,
  CUT_SHORT,
  NEXT,
  OUT_OF_RANGE,
  PACKED,
  packedBytes,
  RUN_LEFT,
  readVarint,
  STEP,
  VALUE,
} from './reader';

/** The widest value that fits a 32-bit lane at any bit offset. */
const LANE_BITS: u32 = 25;

/** For four values that start at these bits: the four bytes that each lane takes. @inline */
function bytesOfLanes(bits: v128): v128 {
  return i32x4.add(i32x4.mul(i32x4.shr_u(bits, 3), i32x4.splat(0x01010101)), i32x4.splat(0x03020100));
}

/** Lanes can't be shifted by different amounts, so each is multiplied until its value starts at bit 7. @inline */
function factorsOfLanes(bits: v128): v128 {
  const powers = i8x16(-128, 64, 32, 16, 8, 4, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0);
  return i8x16.swizzle(powers, v128.or(v128.and(bits, i32x4.splat(7)), i32x4.splat(0x08080800)));
}

/** Unpacks `count` values, and returns the largest. */
function unpack(fromPtr: usize, width: u32, count: u32, outPtr: usize): u32 {
  let largest: u32 = 0;
  let done: u32 = 0;
  if (width <= LANE_BITS) {
    const lowBits = i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(width));
    const highBits = i32x4.add(lowBits, i32x4.splat((width << 2) & 7));
    const lowBytes = bytesOfLanes(lowBits);
    const highBytes = bytesOfLanes(highBits);
    const lowFactors = factorsOfLanes(lowBits);
    const highFactors = factorsOfLanes(highBits);
    const mask = i32x4.splat((1 << width) - 1);
    let most = i32x4.splat(0);
    done = (count >> 3) << 3;
    for (let at = fromPtr, out = outPtr; out < outPtr + (done << 2); at += width, out += 32) {
      const lowWords = i32x4.mul(i8x16.swizzle(v128.load(at), lowBytes), lowFactors);
      const highWords = i32x4.mul(i8x16.swizzle(v128.load(at + (width >> 1)), highBytes), highFactors);
      const low = v128.and(i32x4.shr_u(lowWords, 7), mask);
      const high = v128.and(i32x4.shr_u(highWords, 7), mask);
      v128.store(out, low);
      v128.store(out, high, 16);
      most = i32x4.max_u(most, i32x4.max_u(low, high));
    }
    most = i32x4.max_u(most, i32x4.shuffle(most, most, 2, 3, 0, 1));
    largest = max<u32>(i32x4.extract_lane(most, 0), i32x4.extract_lane(most, 1));
  }
  for (; done < count; done++) {
    const value = u32(bitsAt(fromPtr, done * width, width));
    store<u32>(outPtr + (done << 2), value);
    largest = max(largest, value);
  }
  return largest;
}

/** Reads a run's header, and its value if it repeats one. False if the page ends first. @inline */
function startRun(readerPtr: usize, width: u32): bool {
  const header = readVarint(readerPtr);
  const packed = u32(header & 1);
  const at = load<usize>(readerPtr, NEXT);
  const valueBytes: u32 = packed ? 0 : (width + 7) >> 3;
  if (bytesLeft(readerPtr, at) < i64(valueBytes)) return false;
  store<u32>(readerPtr, u32(min<u64>(header >> 1, packed ? 1 << 28 : u64(1) << 31)) << (3 * packed), RUN_LEFT);
  store<u32>(readerPtr, packed, PACKED);
  store<u32>(readerPtr, u32(bitsAt(at, 0, width)), VALUE);
  store<usize>(readerPtr, at + valueBytes, NEXT);
  return true;
}

/** Decodes the next step of `wanted` values of 1 to 32 bits, which must be below `limit`. Returns how many it did. */
export function readHybrid(readerPtr: usize, width: u32, limit: u32, wanted: u32, outPtr: usize): i32 {
  let done: u32 = 0;
  for (let runs: u32 = 0; done < wanted && done + runs < STEP; runs++) {
    if (!load<u32>(readerPtr, RUN_LEFT) && !startRun(readerPtr, width)) return CUT_SHORT;
    const left = load<u32>(readerPtr, RUN_LEFT);
    const count = min(min(left, STEP), wanted - done);
    const out = outPtr + (done << 2);
    let largest = load<u32>(readerPtr, VALUE);
    if (load<u32>(readerPtr, PACKED)) {
      // Only the last run can stop inside a group, so the padding that some writers leave out is never asked for.
      const at = load<usize>(readerPtr, NEXT);
      const bytes = packedBytes(count, width);
      if (bytes > bytesLeft(readerPtr, at)) return CUT_SHORT;
      largest = unpack(at, width, count, out);
      store<usize>(readerPtr, at + usize(bytes), NEXT);
    } else {
      const values = i32x4.splat(largest);
      for (let at = out; at < out + (count << 2); at += 32) {
        v128.store(at, values);
        v128.store(at, values, 16);
      }
    }
    if (count && largest >= limit) return OUT_OF_RANGE;
    store<u32>(readerPtr, left - count, RUN_LEFT);
    done += count;
  }
  return done;
}

/** Unpacks plain booleans, a bit each, which the host has checked are there. */
export function unpackBooleans(bitsPtr: usize, count: u32, outPtr: usize): void {
  unpack(bitsPtr, 1, count, outPtr);
}
