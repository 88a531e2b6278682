// Functions of UTF-8 text: u32 offsets, and the bytes that they point into.
import { copyBytes } from '../column/take';

/** Copies bytes with the ASCII capitals made small. Returns whether all were ASCII. */
export function lowerAscii(bytesPtr: usize, count: u32, outPtr: usize): bool {
  let high = 0;
  for (let at: u32 = 0; at < count; at += 16) {
    const bytes = v128.load(bytesPtr + at);
    const capitals = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(0x41)), i8x16.splat(26));
    v128.store(outPtr + at, v128.or(bytes, v128.and(capitals, i8x16.splat(0x20))));
    high |= i8x16.bitmask(bytes) & ((1 << min<u32>(16, count - at)) - 1);
  }
  return high == 0;
}

/** Whether the `length` bytes at `ptr` are one character that JavaScript's `trim` removes. */
function isSpace(ptr: usize, length: u32): bool {
  const first = u32(load<u8>(ptr));
  if (length == 1) return first == 0x20 || first - 9 <= 4;
  const second = u32(load<u8>(ptr, 1));
  if (length == 2) return first == 0xc2 && second == 0xa0;
  const bytes = (first << 16) | (second << 8) | load<u8>(ptr, 2);
  if (bytes - 0xe28080 <= 10 || bytes - 0xe280a8 <= 1 || bytes == 0xe280af || bytes == 0xe2819f) return true;
  return bytes == 0xe19a80 || bytes == 0xe38080 || bytes == 0xefbbbf;
}

/** Copies each row without the white space at its ends. */
export function trimText(offsetsPtr: usize, bytesPtr: usize, rows: u32, outOffsetsPtr: usize, outPtr: usize): void {
  let written: u32 = 0;
  store<u32>(outOffsetsPtr, 0);
  for (let row: u32 = 0; row < rows; row++) {
    let start = bytesPtr + load<u32>(offsetsPtr + (row << 2));
    let end = bytesPtr + load<u32>(offsetsPtr + (row << 2), 4);
    for (let length: u32 = 1; length <= min<u32>(3, u32(end - start)); length++) {
      if (!isSpace(start, length)) continue;
      start += length;
      length = 0;
    }
    for (let length: u32 = 1; length <= min<u32>(3, u32(end - start)); length++) {
      if (!isSpace(end - length, length)) continue;
      end -= length;
      length = 0;
    }
    copyBytes(outPtr + written, start, u32(end - start));
    written += u32(end - start);
    store<u32>(outOffsetsPtr + (row << 2), written, 4);
  }
}
