// Appends: the host copies a block's buffers in, and these kernels make them continue the column that is there.
//
//   offsets  u32 x (rows + 1), from 0     row i is bytes (or child rows) [offsets[i], offsets[i + 1])
//   codes    u32 x rows                   into the column's one dictionary
//   view     16 bytes: length, then either up to 12 bytes, or a 4-byte prefix, a buffer's number and a position
//
// What comes in is not trusted: a kernel that reads an offset, a view or a code also checks it.
import { getBit } from './bits';
import { loadInteger } from './convert';
import { copyBytes } from './take';

const VIEW_BYTES: u32 = 16;
const VIEW_INLINE_BYTES: u32 = 12;

/** @inline */
export function isValid(validityPtr: usize, index: u32): bool {
  return !validityPtr || getBit(validityPtr, index) != 0;
}

/**
 * Shifts the `rows` offsets after `offsetsPtr[0]`, whose block began at `first`, to continue from `offsetsPtr[0]`.
 * Returns whether they ascend.
 */
export function rebaseOffsets(offsetsPtr: usize, rows: u32, first: i32): bool {
  const shift = load<i32>(offsetsPtr) - first;
  const lastPtr = offsetsPtr + (rows << 2);
  store<i32>(offsetsPtr, first);
  let descents = i32x4.splat(0);
  let at = offsetsPtr;
  for (; at + 16 <= lastPtr; at += 16) {
    const starts = v128.load(at);
    descents = v128.or(descents, i32x4.lt_s(v128.load(at, 4), starts));
    v128.store(at, i32x4.add(starts, i32x4.splat(shift)));
  }
  let ascending = !v128.any_true(descents);
  for (; at <= lastPtr; at += 4) {
    if (at < lastPtr && load<i32>(at, 4) < load<i32>(at)) ascending = false;
    store<i32>(at, load<i32>(at) + shift);
  }
  return ascending;
}

/** The same for `rows + 1` 64-bit offsets at `widePtr`, which it narrows. */
export function rebaseWideOffsets(offsetsPtr: usize, rows: u32, widePtr: usize): bool {
  const shift = i64(load<u32>(offsetsPtr)) - load<i64>(widePtr);
  for (let row: u32 = 0; row < rows; row++) {
    const end = load<i64>(widePtr + (row << 3), 8);
    if (end < load<i64>(widePtr + (row << 3))) return false;
    store<u32>(offsetsPtr + (row << 2), u32(end + shift), 4);
  }
  return true;
}

/** Sets `count` bytes. */
export function fillBytes(outPtr: usize, count: u32, byte: u32): void {
  memory.fill(outPtr, u8(byte), count);
}

/** Copies `count` bytes. The two ranges may overlap. */
export function moveBytes(outPtr: usize, fromPtr: usize, count: u32): void {
  memory.copy(outPtr, fromPtr, count);
}

/** Writes `first`, `first + step` and so on. */
export function fillSequence(outPtr: usize, count: u32, first: i32, step: i32): void {
  let values = i32x4(first, first + step, first + 2 * step, first + 3 * step);
  const endPtr = outPtr + (count << 2);
  let at = outPtr;
  for (; at + 16 <= endPtr; at += 16) {
    v128.store(at, values);
    values = i32x4.add(values, i32x4.splat(4 * step));
  }
  for (let value = i32x4.extract_lane(values, 0); at < endPtr; at += 4, value += step) store<i32>(at, value);
}

/** Widens codes and adds `base`; a null's code becomes 0. Returns whether every other is below `entries`. */
export function appendCodes(
  codesPtr: usize,
  width: u32,
  signed: bool,
  rows: u32,
  entries: u32,
  base: u32,
  validityPtr: usize,
  firstBit: u32,
  outPtr: usize,
): bool {
  let row: u32 = 0;
  if (width == 4 && !validityPtr) {
    let outside = i32x4.splat(0);
    for (; row + 4 <= rows; row += 4) {
      const codes = v128.load(codesPtr + (row << 2));
      outside = v128.or(outside, i32x4.ge_u(codes, i32x4.splat(entries)));
      v128.store(outPtr + (row << 2), i32x4.add(codes, i32x4.splat(base)));
    }
    if (v128.any_true(outside)) return false;
  }
  for (; row < rows; row++) {
    const code = u64(loadInteger(codesPtr + row * width, width, signed));
    const valid = isValid(validityPtr, firstBit + row);
    if (valid && code >= u64(entries)) return false;
    store<u32>(outPtr + (row << 2), valid ? u32(code) + base : 0);
  }
  return true;
}

/** Widens the pair (low, high) at `spanPtr` to hold [start, end). A span starts as (-1, 0). @inline */
function coverSpan(spanPtr: usize, start: u32, end: u32): void {
  store<u32>(spanPtr, min(load<u32>(spanPtr), start));
  store<u32>(spanPtr, max(load<u32>(spanPtr, 4), end), 4);
}

/** @inline */
function clearSpans(spansPtr: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) store<u64>(spansPtr + (i << 3), 0xffffffff);
}

/** Finds the span of each buffer that the views use. Returns their total length, or -1 for a malformed view. */
export function measureViews(
  viewsPtr: usize,
  rows: u32,
  validityPtr: usize,
  firstBit: u32,
  buffers: u32,
  spansPtr: usize,
): f64 {
  clearSpans(spansPtr, buffers);
  let total: u64 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    if (!isValid(validityPtr, firstBit + row)) continue;
    const viewPtr = viewsPtr + row * VIEW_BYTES;
    const length = load<u32>(viewPtr);
    total += length;
    if (length <= VIEW_INLINE_BYTES) continue;
    const buffer = load<u32>(viewPtr, 8);
    const start = load<u32>(viewPtr, 12);
    if (i32(length | start) < 0 || buffer >= buffers) return -1;
    coverSpan(spansPtr + (buffer << 3), start, start + length);
  }
  return f64(total);
}

/** Appends the views' bytes and offsets. Each span now starts with the address of its buffer's byte 0. */
export function appendViews(
  viewsPtr: usize,
  rows: u32,
  validityPtr: usize,
  firstBit: u32,
  spansPtr: usize,
  offsetsPtr: usize,
  bytesPtr: usize,
): void {
  let end = load<u32>(offsetsPtr);
  for (let row: u32 = 0; row < rows; row++) {
    const viewPtr = viewsPtr + row * VIEW_BYTES;
    const length = isValid(validityPtr, firstBit + row) ? load<u32>(viewPtr) : 0;
    const fromPtr =
      length <= VIEW_INLINE_BYTES
        ? viewPtr + 4
        : load<usize>(spansPtr + (load<u32>(viewPtr, 8) << 3)) + load<u32>(viewPtr, 12);
    copyBytes(bytesPtr + end, fromPtr, length);
    end += length;
    store<u32>(offsetsPtr + (row << 2), end, 4);
  }
}

/** Renumbers the views' buffers, and clears the views of nulls. Each span now holds its start and its new number. */
export function rebaseViews(viewsPtr: usize, rows: u32, validityPtr: usize, firstBit: u32, spansPtr: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const viewPtr = viewsPtr + row * VIEW_BYTES;
    if (!isValid(validityPtr, firstBit + row)) v128.store(viewPtr, i32x4.splat(0));
    if (load<u32>(viewPtr) <= VIEW_INLINE_BYTES) continue;
    const spanPtr = spansPtr + (load<u32>(viewPtr, 8) << 3);
    store<u32>(viewPtr, load<u32>(spanPtr, 4), 8);
    store<u32>(viewPtr, load<u32>(viewPtr, 12) - load<u32>(spanPtr), 12);
  }
}

/** Writes a view of each row, with `bytesPtr` as buffer 0. */
export function makeViews(offsetsPtr: usize, bytesPtr: usize, rows: u32, viewsPtr: usize): void {
  const positions = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  for (let row: u32 = 0; row < rows; row++) {
    const start = load<u32>(offsetsPtr + (row << 2));
    const length = load<u32>(offsetsPtr + (row << 2), 4) - start;
    const viewPtr = viewsPtr + row * VIEW_BYTES;
    const kept = i8x16.lt_u(positions, i8x16.splat(i8(min(length, VIEW_INLINE_BYTES) + 4)));
    v128.store(viewPtr, v128.and(v128.load(bytesPtr + start - 4), kept));
    store<u32>(viewPtr, length);
    if (length > VIEW_INLINE_BYTES) store<u64>(viewPtr, u64(start) << 32, 8);
  }
}

/** Counts a union's rows of one type. For a dense union, it also finds the span of that child which they use. */
export function measureUnionChild(typesPtr: usize, offsetsPtr: usize, rows: u32, type: i32, spanPtr: usize): u32 {
  clearSpans(spanPtr, 1);
  let count: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    if (load<i8>(typesPtr + row) != type) continue;
    count++;
    if (!offsetsPtr) continue;
    const offset = min(load<u32>(offsetsPtr + (row << 2)), u32(i32.MAX_VALUE));
    coverSpan(spanPtr, offset, offset + 1);
  }
  return count;
}

/** Adds `shift` to a dense union's offsets of one type. */
export function rebaseUnionChild(typesPtr: usize, offsetsPtr: usize, rows: u32, type: i32, shift: i32): void {
  for (let row: u32 = 0; row < rows; row++) {
    const at = offsetsPtr + (row << 2);
    if (load<i8>(typesPtr + row) == type) store<i32>(at, load<i32>(at) + shift);
  }
}
