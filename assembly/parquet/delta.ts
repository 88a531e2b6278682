// DELTA_BINARY_PACKED.
//
//   header  varints: values in a block, miniblocks in a block, values in all, the first value (zigzag)
//   block   the least delta (zigzag varint) | a width for each miniblock | miniblocks of packed deltas, less the least
import {
  BAD_LAYOUT,
  bitsAt,
  bytesLeft,
  CUT_SHORT,
  MIN_DELTA,
  MINIBLOCK_LENGTH,
  MINIBLOCKS,
  NEXT,
  PACKED,
  packedBytes,
  RUN_LEFT,
  readVarint,
  STEP,
  VALUE,
  WIDTH,
  WIDTHS,
  WIDTHS_LEFT,
} from './reader';

function readNumber(readerPtr: usize): u64 {
  return readVarint(readerPtr);
}

/** @inline */
function readZigzag(readerPtr: usize): u64 {
  const bits = readNumber(readerPtr);
  return (bits >> 1) ^ -(bits & 1);
}

/** Reads the header of `count` integers of `size` bytes, 4 or 8, and writes the first. Returns 1. */
export function startDeltas(readerPtr: usize, size: u32, count: u32, outPtr: usize): i32 {
  const blockLength = readNumber(readerPtr);
  const miniblocks = readNumber(readerPtr);
  const total = readNumber(readerPtr);
  const first = readZigzag(readerPtr);
  if (bytesLeft(readerPtr, load<usize>(readerPtr, NEXT)) < 0 || total < u64(count)) return CUT_SHORT;
  if (blockLength >> 31 || miniblocks == 0 || miniblocks > blockLength) return BAD_LAYOUT;
  if (blockLength % (miniblocks << 3)) return BAD_LAYOUT;
  store<u32>(readerPtr, u32(miniblocks), MINIBLOCKS);
  store<u32>(readerPtr, u32(blockLength / miniblocks), MINIBLOCK_LENGTH);
  store<u32>(readerPtr, 0, RUN_LEFT);
  store<u32>(readerPtr, 0, WIDTHS_LEFT);
  store<u64>(readerPtr, first, VALUE);
  if (size == 4) store<u32>(outPtr, u32(first));
  else store<u64>(outPtr, first);
  return 1;
}

/** Moves to the next miniblock, and leaves the reader's position after it. Returns 0 or a fault. @inline */
function startMiniblock(readerPtr: usize): i32 {
  if (!load<u32>(readerPtr, WIDTHS_LEFT)) {
    store<u64>(readerPtr, readZigzag(readerPtr), MIN_DELTA);
    const widthsPtr = load<usize>(readerPtr, NEXT);
    const miniblocks = load<u32>(readerPtr, MINIBLOCKS);
    if (bytesLeft(readerPtr, widthsPtr) < i64(miniblocks)) return CUT_SHORT;
    store<usize>(readerPtr, widthsPtr, WIDTHS);
    store<u32>(readerPtr, miniblocks, WIDTHS_LEFT);
    store<usize>(readerPtr, widthsPtr + miniblocks, NEXT);
  }
  const width = u32(load<u8>(load<usize>(readerPtr, WIDTHS)));
  if (width > 64) return BAD_LAYOUT;
  const length = load<u32>(readerPtr, MINIBLOCK_LENGTH);
  const at = load<usize>(readerPtr, NEXT);
  store<usize>(readerPtr, load<usize>(readerPtr, WIDTHS) + 1, WIDTHS);
  store<u32>(readerPtr, load<u32>(readerPtr, WIDTHS_LEFT) - 1, WIDTHS_LEFT);
  store<u32>(readerPtr, width, WIDTH);
  store<u32>(readerPtr, length, RUN_LEFT);
  store<usize>(readerPtr, at, PACKED);
  // Some writers leave out the last one's padding.
  store<usize>(readerPtr, at + usize(min(packedBytes(length, width), bytesLeft(readerPtr, at))), NEXT);
  return 0;
}

/** @inline */
function addDeltas<T>(readerPtr: usize, fromPtr: usize, width: u32, count: u32, outPtr: usize): void {
  const least = load<u64>(readerPtr, MIN_DELTA);
  const endPtr = outPtr + count * sizeof<T>();
  let value = load<u64>(readerPtr, VALUE);
  for (let out = outPtr, bit: u32 = 0; out < endPtr; out += sizeof<T>(), bit += width) {
    value += least + bitsAt(fromPtr, bit, width);
    store<T>(out, <T>value);
  }
  store<u64>(readerPtr, value, VALUE);
}

/** Decodes the next step of `wanted` integers. Returns how many it did. */
export function readDeltas(readerPtr: usize, size: u32, wanted: u32, outPtr: usize): i32 {
  let done: u32 = 0;
  while (done < wanted && done < STEP) {
    const fault = load<u32>(readerPtr, RUN_LEFT) ? 0 : startMiniblock(readerPtr);
    if (fault) return fault;
    const left = load<u32>(readerPtr, RUN_LEFT);
    const count = min(min(left, STEP), wanted - done);
    const width = load<u32>(readerPtr, WIDTH);
    const at = load<usize>(readerPtr, PACKED);
    const bytes = packedBytes(count, width);
    if (bytes > bytesLeft(readerPtr, at)) return CUT_SHORT;
    if (size == 4) addDeltas<u32>(readerPtr, at, width, count, outPtr + (done << 2));
    else addDeltas<u64>(readerPtr, at, width, count, outPtr + (done << 3));
    store<usize>(readerPtr, at + usize(bytes), PACKED);
    store<u32>(readerPtr, left - count, RUN_LEFT);
    done += count;
  }
  return done;
}
