// Reads the digits of a number, for the kernels that then make it an integer, a decimal or a float.
// The result is left in globals, which belong to one thread's instance: the number is `significand` times ten to `power`.
import { digitAt, LOWER, MINUS, PLUS, POINT } from './text';

/** The most digits that always fit in 64 bits. */
export const WORD_DIGITS = 19;
/** An exponent stops growing here, far past any that a type holds. */
const MAX_EXPONENT = 100_000_000;
const LETTER_E: u32 = 0x65;

export let negative = false;
/** The first WORD_DIGITS digits after any leading zeros, and how many there are. */
export let significand: u64 = 0;
export let digits = 0;
export let power = 0;
/** Whether any later digit is not zero. */
export let truncated = false;
/** Whether it is written with neither a point nor an exponent. */
export let whole = false;

/** Reads a sign, digits with or without a point, and an exponent. Returns whether that is all of the text. */
export function scanNumber(start: usize, end: usize): bool {
  const first = u32(load<u8>(start));
  const digitsStart = start + usize(first == MINUS || first == PLUS);
  let value: u64 = 0;
  let count = 0;
  let exponent = 0;
  let points = 0;
  let dropped: u32 = 0;
  let at = digitsStart;
  for (; at < end; at++) {
    const digit = digitAt(at);
    if (digit > 9) {
      if (points || u32(load<u8>(at)) != POINT) break;
      points = 1;
    } else if (count < WORD_DIGITS) {
      value = value * 10 + digit;
      count += i32(value != 0);
      exponent -= points;
    } else {
      dropped |= digit;
      exponent += 1 - points;
    }
  }
  if (at - digitsStart <= usize(points)) return false;
  whole = !points && at == end;
  if (at < end) {
    if ((u32(load<u8>(at)) | LOWER) != LETTER_E) return false;
    const sign = u32(load<u8>(at, 1));
    at += 1 + usize(sign == MINUS || sign == PLUS);
    if (at >= end) return false;
    let written = 0;
    for (; at < end; at++) {
      if (digitAt(at) > 9) return false;
      written = min(written * 10 + i32(digitAt(at)), MAX_EXPONENT);
    }
    exponent += sign == MINUS ? -written : written;
  }
  negative = first == MINUS;
  significand = value;
  digits = count;
  power = exponent;
  truncated = dropped != 0;
  return true;
}
