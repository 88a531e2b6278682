// Keys as signed words of 4 or 8 bytes that sort as the keys do.
import { loadInteger } from '../column/convert';

/** Writes integers that lie `stride` bytes apart as signed words in the same order: unsigned ones move down by half. */
export function orderIntegers(
  valuesPtr: usize,
  stride: u32,
  width: u32,
  signed: bool,
  rows: u32,
  outPtr: usize,
  outWidth: u32,
): void {
  const shift = signed ? 0 : i64(1) << i64((width << 3) - 1);
  for (let row: u32 = 0; row < rows; row++) {
    store<i64>(outPtr + row * outWidth, loadInteger(valuesPtr + row * stride, width, signed) - shift);
  }
}

/** Turns canonical doubles, in place, into wide words in the same order. */
export function orderFloats(valuesPtr: usize, rows: u32): void {
  for (let at = valuesPtr; at < valuesPtr + (rows << 3); at += 16) {
    const bits = v128.load(at);
    v128.store(at, v128.xor(bits, i64x2.shr_u(i64x2.shr_s(bits, 63), 1)));
  }
}
