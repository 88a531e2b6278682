// Turns the ordered columns of a join, and its `by` keys, into one word a row. src/join/ordered/search/axis.ts says how.
//
//   groups  i32 x rows: the number of each row's `by` key, or -1 for a row that can match nothing
//   words   i64 x rows: each value's word or, for text and wide numbers, that of its first bytes
//   range   four i64: the least and greatest words on the right, the span of one group, and the first group's base
import { loadInteger } from '../../column/convert';
import { bytesWord, compareBytes, floatWord, loadBigEndian } from '../../keys/order';

const INFINITY_WORD: i64 = 0x7ff0000000000000;
const TWO_TO_32: f64 = 4294967296.0;

/** @inline */
function dropIf(groupsPtr: usize, row: u32, drop: bool): void {
  store<i32>(groupsPtr + (row << 2), load<i32>(groupsPtr + (row << 2)) | -i32(drop));
}

/** Numbers the groups of rows [from, to), from `next` on. A row's id is the first row of its key. Returns the next. */
export function numberGroups(idsPtr: usize, from: u32, to: u32, next: u32, groupsPtr: usize): u32 {
  let count = next;
  for (let row = from; row < to; row++) {
    const id = load<i32>(idsPtr + (row << 2));
    store<i32>(groupsPtr + (row << 2), id == row ? count++ : load<i32>(groupsPtr + (id << 2)) | (id >> 31));
  }
  return count;
}

/** Writes the words of canonical doubles, and drops the rows that are NaN. */
export function floatWords(valuesPtr: usize, rows: u32, groupsPtr: usize, outPtr: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const word = floatWord(load<i64>(valuesPtr + (row << 3)));
    dropIf(groupsPtr, row, word > INFINITY_WORD);
    store<i64>(outPtr + (row << 3), word);
  }
}

/**
 * Writes integers as the word of the nearest double and then what that lacks, in 16 bytes that sort as text does.
 * Where `width` is 0, the values are the words of doubles, which lack nothing.
 */
export function splitNumbers(valuesPtr: usize, width: u32, signed: bool, rows: u32, outPtr: usize): void {
  for (let row: u32 = 0, out = outPtr; row < rows; row++, out += 16) {
    let word: i64;
    let rest: i64 = 0;
    if (width == 0) word = load<i64>(valuesPtr + (row << 3));
    else {
      const value = loadInteger(valuesPtr + row * width, width, signed);
      const high = f64(signed ? value >> 32 : value >>> 32) * TWO_TO_32;
      const nearest = high + f64(u32(value));
      word = floatWord(reinterpret<i64>(nearest));
      rest = i64(high - nearest + f64(u32(value)));
    }
    store<i64>(out, bswap(word ^ i64.MIN_VALUE));
    store<i64>(out, bswap(rest ^ i64.MIN_VALUE), 8);
  }
}

/** Writes signed integers of 32 bytes so that they sort as text does. */
export function reverseIntegers(valuesPtr: usize, rows: u32, outPtr: usize): void {
  for (let at: usize = 0; at < rows << 5; at += 8) {
    store<u64>(outPtr + at, loadBigEndian(valuesPtr + (at ^ 24)) ^ (at & 24 ? 0 : 0x80));
  }
}

/** Writes the word of each text's first bytes. */
export function leadingWords(offsetsPtr: usize, bytesPtr: usize, rows: u32, outPtr: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const start = load<u32>(offsetsPtr + (row << 2));
    store<i64>(outPtr + (row << 3), bytesWord(bytesPtr + start, load<u32>(offsetsPtr + (row << 2), 4) - start));
  }
}

/** Drops those of rows [from, to) whose interval is reversed or empty. Each end lies `rows` values after its start. */
export function dropEmpty(
  wordsPtr: usize,
  offsetsPtr: usize,
  bytesPtr: usize,
  rows: u32,
  from: u32,
  to: u32,
  closed: bool,
  groupsPtr: usize,
): void {
  for (let row = from; row < to; row++) {
    const start = load<i64>(wordsPtr + (row << 3));
    const end = load<i64>(wordsPtr + ((rows + row) << 3));
    let order = i32(start > end) - i32(start < end);
    if (offsetsPtr && order == 0) {
      order = compareBytes(offsetsPtr + (row << 2), bytesPtr, offsetsPtr + ((rows + row) << 2), bytesPtr);
    }
    dropIf(groupsPtr, row, order >= i32(closed));
  }
}

/** Widens a range to hold the words of the rows that can match. */
export function widenWords(wordsPtr: usize, groupsPtr: usize, rows: u32, rangePtr: usize): void {
  let least = load<i64>(rangePtr);
  let greatest = load<i64>(rangePtr, 8);
  for (let row: u32 = 0; row < rows; row++) {
    if (load<i32>(groupsPtr + (row << 2)) < 0) continue;
    least = min(least, load<i64>(wordsPtr + (row << 3)));
    greatest = max(greatest, load<i64>(wordsPtr + (row << 3)));
  }
  store<i64>(rangePtr, least);
  store<i64>(rangePtr, greatest, 8);
}

/** Writes the words of the right's own ranks. They are odd, which leaves the even ones for the gaps between them. */
export function rankWords(ranksPtr: usize, rows: u32, outPtr: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    store<i64>(outPtr + (row << 3), i64(load<u32>(ranksPtr + (row << 2))) * 2 + 1);
  }
}

/**
 * Turns left words, in place, into words of ranks. `lessPtr` says how many of the `count` sorted words are less than
 * each. Where text ties on its word, it goes on to search the right's own text, whose rows `orderPtr` has in order.
 */
export function findRanks(
  wordsPtr: usize,
  offsetsPtr: usize,
  bytesPtr: usize,
  lessPtr: usize,
  rows: u32,
  sortedPtr: usize,
  count: u32,
  orderPtr: usize,
  rightOffsetsPtr: usize,
  rightBytesPtr: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    let low = load<u32>(lessPtr + (row << 2));
    let equal = low < count && load<i64>(sortedPtr + (low << 3)) == load<i64>(wordsPtr + (row << 3));
    if (equal && offsetsPtr) {
      equal = false;
      // The reach doubles until it passes the value, and from then on the search halves what is left.
      for (let high = count, reach: u32 = 0; low < high; reach = min(reach * 2 + 1, count)) {
        const middle = low + min(reach, (high - low) >> 1);
        const other = rightOffsetsPtr + (load<u32>(orderPtr + (middle << 2)) << 2);
        const order = compareBytes(offsetsPtr + (row << 2), bytesPtr, other, rightBytesPtr);
        if (order > 0) low = middle + 1;
        else {
          high = middle;
          equal = order == 0;
        }
      }
    }
    store<i64>(wordsPtr + (row << 3), i64(low) * 2 + i64(equal));
  }
}

/** Makes one word of each row's group and word, and adds `plus`. A row that can match nothing gets the base itself. */
export function packWords(
  wordsPtr: usize,
  groupsPtr: usize,
  rows: u32,
  rangePtr: usize,
  plus: u32,
  outPtr: usize,
): void {
  const least = load<i64>(rangePtr);
  const above = u64(load<i64>(rangePtr, 8) - least + 1);
  const span = load<i64>(rangePtr, 16);
  const base = load<i64>(rangePtr, 24);
  const first = base + 2 + plus;
  for (let row: u32 = 0; row < rows; row++) {
    const word = load<i64>(wordsPtr + (row << 3));
    const group = i64(load<i32>(groupsPtr + (row << 2)));
    const digit = select<i64>(-1, min(u64(word - least), above), word < least);
    store<i64>(outPtr + (row << 3), select(base, first + group * span + digit, group < 0));
  }
}

/**
 * Moves the words of rows [from, to) to the next places of their groups, and notes each place's row. That sorts them
 * if each group's come in order. Returns false as soon as one does not. `nextPtr` starts as a copy of `startsPtr`.
 */
export function placeByGroup(
  wordsPtr: usize,
  groupsPtr: usize,
  from: u32,
  to: u32,
  startsPtr: usize,
  nextPtr: usize,
  outPtr: usize,
  orderPtr: usize,
): bool {
  for (let row = from; row < to; row++) {
    const word = load<i64>(wordsPtr + ((row - from) << 3));
    const group = load<i32>(groupsPtr + (row << 2)) << 2;
    const place = load<u32>(nextPtr + group);
    if (load<i64>(outPtr + (place << 3) - 8) > word && place > load<u32>(startsPtr + group)) return false;
    store<u32>(nextPtr + group, place + 1);
    store<i64>(outPtr + (place << 3), word);
    store<u32>(orderPtr + (place << 2), row);
  }
  return true;
}
