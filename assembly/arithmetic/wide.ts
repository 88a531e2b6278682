// Exact arithmetic on signed integers too wide for 64 bits, a row at a time in 32-bit limbs.
//
//   scratch  | a | b | result |     WIDE_BYTES each, enough for the product of any two operands
import { getBit } from '../column/bits';
import { ADD, MULTIPLY, SUBTRACT } from './narrow';

const WIDE_BYTES: u32 = 96;

/** Copies an integer of `width` bytes, and extends its sign to `bytes`. */
function extend(toPtr: usize, bytes: u32, fromPtr: usize, width: u32): void {
  const sign = load<i32>(fromPtr + width - 4) >> 31;
  for (let at: u32 = 0; at < bytes; at += 4) store<i32>(toPtr + at, at < width ? load<i32>(fromPtr + at) : sign);
}

/** Adds `factor` times the limbs at `fromPtr`, each xor `flip`, and `carry`. What passes `bytes` is dropped. */
function addScaled(toPtr: usize, fromPtr: usize, bytes: u32, flip: u32, factor: u32, carry: u32): void {
  let rest = u64(carry);
  for (let at: u32 = 0; at < bytes; at += 4, rest >>= 32) {
    rest += u64(load<u32>(toPtr + at)) + u64(load<u32>(fromPtr + at) ^ flip) * factor;
    store<u32>(toPtr + at, u32(rest));
  }
}

/** Divides a value that is not negative by ten, and returns the remainder. */
function divideByTen(ptr: usize, bytes: u32): u32 {
  let rest: u64 = 0;
  for (let at = ptr + bytes - 4; at >= ptr; at -= 4) {
    rest = (rest << 32) | load<u32>(at);
    store<u32>(at, u32(rest / 10));
    rest %= 10;
  }
  return u32(rest);
}

/** Whether one signed integer is below another. */
function isBelow(aPtr: usize, bPtr: usize, bytes: u32): bool {
  let flip = u32(1) << 31;
  for (let at = bytes; at > 0; at -= 4, flip = 0) {
    const a = load<u32>(aPtr + at - 4) ^ flip;
    const b = load<u32>(bPtr + at - 4) ^ flip;
    if (a != b) return a < b;
  }
  return false;
}

/**
 * Adds, subtracts or multiplies. Any other `op` drops the last `b` digits of `a`, and rounds halves away from zero.
 * `limitsPtr` holds the least and the greatest result allowed, of `outWidth` bytes each. Returns the first row that is
 * not null and is outside them, or -1.
 */
export function wideArithmetic(
  op: u32,
  aPtr: usize,
  aWidth: u32,
  aStep: u32,
  bPtr: usize,
  bWidth: u32,
  bStep: u32,
  rows: u32,
  validityPtr: usize,
  limitsPtr: usize,
  outPtr: usize,
  outWidth: u32,
  scratchPtr: usize,
): i32 {
  const bytes = max(outWidth, op == MULTIPLY ? aWidth + bWidth : max(aWidth, bWidth) + 4);
  const a = scratchPtr;
  const b = a + WIDE_BYTES;
  const result = b + WIDE_BYTES;
  for (let row: u32 = 0; row < rows; row++) {
    memory.fill(result, 0, bytes);
    if (!validityPtr || getBit(validityPtr, row)) {
      extend(a, bytes, aPtr + row * aStep, aWidth);
      extend(b, bytes, bPtr + row * bStep, bWidth);
      if (op == MULTIPLY) {
        for (let at: u32 = 0; at < bytes; at += 4) addScaled(result + at, a, bytes - at, 0, load<u32>(b + at), 0);
      } else if (op == ADD || op == SUBTRACT) {
        memory.copy(result, a, bytes);
        addScaled(result, b, bytes, -u32(op == SUBTRACT), 1, u32(op == SUBTRACT));
      } else {
        // Negating is flipping every bit and adding one.
        const flip = u32(load<i32>(a + bytes - 4) >> 31);
        const digits = load<u32>(b);
        memory.fill(b, 0, bytes);
        addScaled(b, a, bytes, flip, 1, flip & 1);
        let dropped: u32 = 0;
        for (let digit: u32 = 0; digit < digits; digit++) dropped = divideByTen(b, bytes);
        addScaled(b, result, bytes, 0, 0, u32(dropped >= 5));
        addScaled(result, b, bytes, flip, 1, flip & 1);
      }
      extend(a, bytes, limitsPtr, outWidth);
      extend(b, bytes, limitsPtr + outWidth, outWidth);
      if (isBelow(result, a, bytes) || isBelow(b, result, bytes)) return row;
    }
    memory.copy(outPtr + row * outWidth, result, outWidth);
  }
  return -1;
}
