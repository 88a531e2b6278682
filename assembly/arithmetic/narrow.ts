// Arithmetic on 64-bit integers and doubles. The host knows how many bits its operands use, so nothing here can overflow.
//
// An operand has a `step`: 8 for a column, or 0 for a constant, which is then stored twice to fill a vector.
import { loadInteger } from '../column/convert';

export const ADD: u32 = 0;
export const SUBTRACT: u32 = 1;
export const MULTIPLY: u32 = 2;

/**
 * Copies integers of any width as i64. Returns how many bits the largest magnitude uses, or 64 if one does not fit.
 * `outPtr` may be `valuesPtr` where the width is 8.
 */
export function narrowIntegers(valuesPtr: usize, width: u32, signed: bool, rows: u32, outPtr: usize): u32 {
  let magnitudes = i64x2.splat(0);
  let strays = i64x2.splat(0);
  let row: u32 = 0;
  for (; width == 16 && row + 2 <= rows; row += 2) {
    const first = v128.load(valuesPtr + (row << 4));
    const second = v128.load(valuesPtr + (row << 4), 16);
    const lows = i64x2.shuffle(first, second, 0, 2);
    const signs = i64x2.shr_s(lows, 63);
    v128.store(outPtr + (row << 3), lows);
    magnitudes = v128.or(magnitudes, v128.xor(lows, signs));
    strays = v128.or(strays, v128.xor(i64x2.shuffle(first, second, 1, 3), signs));
  }
  for (; width == 8 && signed && row + 2 <= rows; row += 2) {
    const values = v128.load(valuesPtr + (row << 3));
    v128.store(outPtr + (row << 3), values);
    magnitudes = v128.or(magnitudes, v128.xor(values, i64x2.shr_s(values, 63)));
  }
  let used = i64x2.extract_lane(magnitudes, 0) | i64x2.extract_lane(magnitudes, 1);
  let stray = i64(v128.any_true(strays));
  for (; row < rows; row++) {
    const valuePtr = valuesPtr + row * width;
    const value = loadInteger(valuePtr, min<u32>(width, 8), signed);
    const sign = signed ? value >> 63 : 0;
    store<i64>(outPtr + (row << 3), value);
    used |= value ^ sign;
    for (let at: u32 = 8; at < width; at += 8) stray |= load<i64>(valuePtr + at) ^ sign;
  }
  return stray ? 64 : 64 - u32(clz(used));
}

/** Copies integers at another width, a multiple of 8 that holds them all. */
export function resizeIntegers(
  valuesPtr: usize,
  width: u32,
  signed: bool,
  rows: u32,
  outPtr: usize,
  outWidth: u32,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    const valuePtr = valuesPtr + row * width;
    const sign = signed ? load<i64>(valuePtr + width - 8) >> 63 : 0;
    for (let at: u32 = 0; at < outWidth; at += 8) {
      store<i64>(outPtr + row * outWidth + at, at < width ? load<i64>(valuePtr + at) : sign);
    }
  }
}

export function narrowArithmetic(
  op: u32,
  aPtr: usize,
  aStep: u32,
  bPtr: usize,
  bStep: u32,
  rows: u32,
  outPtr: usize,
): void {
  let a = aPtr;
  let b = bPtr;
  for (let out = outPtr; out < outPtr + (rows << 3); out += 16, a += aStep << 1, b += bStep << 1) {
    if (op == ADD) v128.store(out, i64x2.add(v128.load(a), v128.load(b)));
    else if (op == SUBTRACT) v128.store(out, i64x2.sub(v128.load(a), v128.load(b)));
    else {
      // Most processors have no 64-bit vector multiply.
      store<i64>(out, load<i64>(a) * load<i64>(b));
      store<i64>(out, load<i64>(a, 8) * load<i64>(b, 8), 8);
    }
  }
}

/** Any other `op` divides. */
export function floatArithmetic(
  op: u32,
  aPtr: usize,
  aStep: u32,
  bPtr: usize,
  bStep: u32,
  rows: u32,
  outPtr: usize,
): void {
  let a = aPtr;
  let b = bPtr;
  for (let out = outPtr; out < outPtr + (rows << 3); out += 16, a += aStep << 1, b += bStep << 1) {
    const x = v128.load(a);
    const y = v128.load(b);
    if (op == ADD) v128.store(out, f64x2.add(x, y));
    else if (op == SUBTRACT) v128.store(out, f64x2.sub(x, y));
    else v128.store(out, op == MULTIPLY ? f64x2.mul(x, y) : f64x2.div(x, y));
  }
}

/** Signed integers of a multiple of 8 bytes, over `divisor`, as doubles. */
export function scaledToFloats(valuesPtr: usize, width: u32, rows: u32, divisor: f64, outPtr: usize): void {
  const TWO_TO_64: f64 = 18446744073709551616.0;
  for (let row: u32 = 0; row < rows; row++) {
    const valuePtr = valuesPtr + row * width;
    // Words that only repeat the sign are passed over, or a small negative value would lose its low digits.
    let at = valuePtr + width - 8;
    while (at > valuePtr && load<i64>(at) == load<i64>(at - 8) >> 63) at -= 8;
    let value = f64(load<i64>(at));
    for (; at > valuePtr; at -= 8) value = value * TWO_TO_64 + f64(load<u64>(at - 8));
    store<f64>(outPtr + (row << 3), value / divisor);
  }
}

/** Rounds doubles to a multiple of `1 / factor`, or of `factor` if it `divides`. Halves go away from zero. */
export function roundFloats(valuesPtr: usize, rows: u32, factor: f64, divides: bool, outPtr: usize): void {
  for (let at: usize = 0; at < rows << 3; at += 8) {
    const value = load<f64>(valuesPtr + at);
    const scaled = divides ? value / factor : value * factor;
    const whole = trunc(scaled);
    const rounded = abs(scaled - whole) >= 0.5 ? whole + copysign<f64>(1, scaled) : whole;
    const result = divides ? rounded * factor : rounded / factor;
    store<f64>(outPtr + at, result - result == 0 ? result : value);
  }
}
