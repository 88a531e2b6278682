// A reader is where a decoder stands in a page. A page's bytes are untrusted, so every kernel checks each length against
// the page's end before it uses it, and answers a fault with a negative number. Kernels may read a few vectors past the
// end, and write less than 64 bytes past their output: every block of the arena has those to spare.
//
//   byte  0     4    8         12     16      20      24     32         40      44           48          52
//         next  end  run left  width  packed  (free)  value  min delta  widths  widths left  miniblocks  their length
//
// The host sets the first two, and zeroes the rest. The rest let a decoder stop after a step and go on later.

export const NEXT: usize = 0;
export const END: usize = 4;
export const RUN_LEFT: usize = 8;
export const WIDTH: usize = 12;
export const PACKED: usize = 16;
export const VALUE: usize = 24;
export const MIN_DELTA: usize = 32;
export const WIDTHS: usize = 40;
export const WIDTHS_LEFT: usize = 44;
export const MINIBLOCKS: usize = 48;
export const MINIBLOCK_LENGTH: usize = 52;

/** The faults. src/io/parquet/decode/page-reader.ts has the words for each. */
export const CUT_SHORT: i32 = -1;
export const OUT_OF_RANGE: i32 = -2;
export const BAD_LAYOUT: i32 = -3;

/** About how many values a decoder gives in one call. A multiple of 8, so that it stops on a whole byte. */
export const STEP: u32 = 1 << 18;

/** Reads an unsigned varint. One that is cut short or too long leaves the reader past its end. @inline */
export function readVarint(readerPtr: usize): u64 {
  let at = load<usize>(readerPtr, NEXT);
  const end = load<usize>(readerPtr, END);
  let value: u64 = 0;
  for (let shift: u64 = 0; at < end && shift < 70; shift += 7) {
    const byte = load<u8>(at++);
    value |= u64(byte & 0x7f) << shift;
    if (byte < 0x80) {
      store<usize>(readerPtr, at, NEXT);
      return value;
    }
  }
  store<usize>(readerPtr, end + 1, NEXT);
  return 0;
}

/** The bytes from `at` to the end of the page, which is negative if `at` is past it. @inline */
export function bytesLeft(readerPtr: usize, at: usize): i64 {
  return i64(u64(load<usize>(readerPtr, END))) - i64(u64(at));
}

/** The bytes that `count` packed values fill. @inline */
export function packedBytes(count: u32, width: u32): i64 {
  return i64((u64(count) * width + 7) >> 3);
}

/** `width` bits, up to 64, from `bit` bits past `fromPtr`. @inline */
export function bitsAt(fromPtr: usize, bit: u32, width: u32): u64 {
  const at = fromPtr + (bit >> 3);
  let bits = load<u64>(at) >> u64(bit & 7);
  if (width > 56) bits |= (u64(load<u8>(at, 8)) << 1) << u64(63 - (bit & 7));
  return width ? bits & (~u64(0) >> u64(64 - width)) : 0;
}
