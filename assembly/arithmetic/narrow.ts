// Arithmetic on 64-bit integers and doubles. The host knows how many bits its operands use, so nothing here can overflow.
//
// An operand has a `step`: 8 for a column, or 0 for a constant, which is then stored twice to fill a vector.
import { loadInteger } from '../column/convert';

export const ADD: u32 = 0;
export const SUBTRACT: u32 = 1;
export const MULTIPLY: u32 = 2;

/** The address of row `row` of a column, or of the row that it names in a list. @inline */
function rowAt(valuesPtr: usize, width: u32, listed: bool, indicesPtr: usize, row: u32): usize {
  return valuesPtr + (listed ? load<u32>(indicesPtr + (row << 2)) : row) * width;
}

/** {@link narrowIntegers} for signed integers of 4, 8 or 16 bytes, two at a time. `rows` is even. @inline */
function narrowPairs(valuesPtr: usize, width: u32, listed: bool, indicesPtr: usize, rows: u32, outPtr: usize): i64 {
  let magnitudes = i64x2.splat(0);
  let strays = i64x2.splat(0);
  for (let row: u32 = 0; row < rows; row += 2) {
    const first = v128.load(rowAt(valuesPtr, width, listed, indicesPtr, row));
    let lows = first;
    let second = first;
    if (listed || width == 16) {
      second = v128.load(rowAt(valuesPtr, width, listed, indicesPtr, row + 1));
      lows = width == 4 ? i32x4.shuffle(first, second, 0, 4, 1, 5) : i64x2.shuffle(first, second, 0, 2);
    }
    if (width == 4) lows = i64x2.extend_low_i32x4_s(lows);
    // Most processors have no 64-bit vector shift that keeps the sign.
    const signs = i32x4.shr_s(i32x4.shuffle(lows, lows, 1, 1, 3, 3), 31);
    v128.store(outPtr + (row << 3), lows);
    magnitudes = v128.or(magnitudes, v128.xor(lows, signs));
    if (width == 16) strays = v128.or(strays, v128.xor(i64x2.shuffle(first, second, 1, 3), signs));
  }
  return i64x2.extract_lane(magnitudes, 0) | i64x2.extract_lane(magnitudes, 1) | -i64(v128.any_true(strays));
}

/** @inline */
function narrowPairsOf(valuesPtr: usize, width: u32, indicesPtr: usize, rows: u32, outPtr: usize): i64 {
  return indicesPtr
    ? narrowPairs(valuesPtr, width, true, indicesPtr, rows, outPtr)
    : narrowPairs(valuesPtr, width, false, 0, rows, outPtr);
}

/**
 * Copies integers of any width as i64: those at `indicesPtr`, or the first `rows` if that is 0. Returns how many bits
 * the largest magnitude uses, or 64 if one does not fit. Without indices, `outPtr` may be `valuesPtr` for a width of 8.
 */
export function narrowIntegers(
  valuesPtr: usize,
  width: u32,
  signed: bool,
  indicesPtr: usize,
  rows: u32,
  outPtr: usize,
): u32 {
  let row = signed ? rows & ~1 : 0;
  let used: i64 = 0;
  if (width == 16) used = narrowPairsOf(valuesPtr, 16, indicesPtr, row, outPtr);
  else if (width == 8) used = narrowPairsOf(valuesPtr, 8, indicesPtr, row, outPtr);
  else if (width == 4) used = narrowPairsOf(valuesPtr, 4, indicesPtr, row, outPtr);
  else row = 0;
  for (; row < rows; row++) {
    const valuePtr = rowAt(valuesPtr, width, indicesPtr != 0, indicesPtr, row);
    const value = loadInteger(valuePtr, min<u32>(width, 8), signed);
    const sign = signed ? value >> 63 : 0;
    store<i64>(outPtr + (row << 3), value);
    used |= value ^ sign;
    for (let at: u32 = 8; at < width; at += 8) used |= -i64(load<i64>(valuePtr + at) != sign);
  }
  return 64 - u32(clz(used));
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

/** Two rows of {@link narrowArithmetic}. @inline */
function computePair(op: u32, aPtr: usize, bPtr: usize, outPtr: usize): void {
  if (op == ADD) v128.store(outPtr, i64x2.add(v128.load(aPtr), v128.load(bPtr)));
  else if (op == SUBTRACT) v128.store(outPtr, i64x2.sub(v128.load(aPtr), v128.load(bPtr)));
  else {
    // Most processors have no 64-bit vector multiply.
    store<i64>(outPtr, load<i64>(aPtr) * load<i64>(bPtr));
    store<i64>(outPtr, load<i64>(aPtr, 8) * load<i64>(bPtr, 8), 8);
  }
}

/** @inline */
function computeAll(op: u32, aPtr: usize, aStep: u32, bPtr: usize, bStep: u32, rows: u32, outPtr: usize): void {
  const aPair = aStep << 1;
  const bPair = bStep << 1;
  const endPtr = outPtr + (rows << 3);
  for (let out = outPtr, a = aPtr, b = bPtr; out < endPtr; out += 32, a += aPair << 1, b += bPair << 1) {
    computePair(op, a, b, out);
    computePair(op, a + aPair, b + bPair, out + 16);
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
  if (op == ADD) computeAll(ADD, aPtr, aStep, bPtr, bStep, rows, outPtr);
  else if (op == SUBTRACT) computeAll(SUBTRACT, aPtr, aStep, bPtr, bStep, rows, outPtr);
  else computeAll(MULTIPLY, aPtr, aStep, bPtr, bStep, rows, outPtr);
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
