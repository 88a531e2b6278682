// Dates and instants are counts of some unit since 1970, in the Gregorian calendar and UTC.
import { getBit } from '../column/bits';
import { loadInteger } from '../column/convert';

const MONTH: u32 = 1;
const YEAR: u32 = 2;
/** The calendar repeats every 400 years. */
const CYCLE_DAYS: i64 = 146097;
/** From 1 March of the year 0 to 1970. Counting years from March puts the leap day last. */
const EPOCH_DAY: i64 = 719468;

/** The remainder of a division that rounds down. @inline */
function floorRemainder(value: i64, divisor: i64): i64 {
  const rest = value % divisor;
  return rest + (divisor & (rest >> 63));
}

/** The days since the start of the month or of the year. @inline */
function daysInto(day: i64, period: u32): u32 {
  const ofCycle = u32(floorRemainder(day + EPOCH_DAY, CYCLE_DAYS));
  const year = (ofCycle - ofCycle / 1460 + ofCycle / 36524 - ofCycle / 146096) / 365;
  const sinceMarch = ofCycle - (365 * year + year / 4 - year / 100);
  if (period == MONTH) return sinceMarch - (153 * ((5 * sinceMarch + 2) / 153) + 2) / 5;
  const MARCH_TO_JANUARY: u32 = 306;
  const leap = year % 4 == 0 && (year % 100 != 0 || year == 0);
  return sinceMarch >= MARCH_TO_JANUARY ? sinceMarch - MARCH_TO_JANUARY : sinceMarch + 59 + u32(leap);
}

/**
 * Rounds down to a multiple of `units`. For a `period` of MONTH or YEAR, that is a day, and it goes on to the first.
 * Returns false if a row that is not null falls below the least value of its type.
 */
export function truncateTimes(
  valuesPtr: usize,
  width: u32,
  rows: u32,
  validityPtr: usize,
  units: f64,
  period: u32,
  outPtr: usize,
): bool {
  const step = i64(units);
  for (let row: u32 = 0; row < rows; row++) {
    const given = loadInteger(valuesPtr + row * width, width, true);
    let value = given - floorRemainder(given, step);
    if (value <= given && (period == MONTH || period == YEAR)) value -= i64(daysInto(value / step, period)) * step;
    store<i64>(outPtr + row * width, value);
    const wrapped = loadInteger(outPtr + row * width, width, true) > given;
    if (wrapped && (!validityPtr || getBit(validityPtr, row))) return false;
  }
  return true;
}
