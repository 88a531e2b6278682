// Turns the tokeniser's rows into text columns without touching its strings. The host passes only the length of each
// cell. Walking the block's UTF-8 by those lengths finds each cell's bytes, and shows whether it was quoted, which the
// tokeniser does not say.
//
//   lengths   for each row: u32 cell count, then a u32 length for each cell, in UTF-16 units and without quoting
//   cells     for each kept row, for each column: u32 start address, u32 byte length | QUOTED | ESCAPED
import { clearBit } from '../column/bits';

const QUOTED: u32 = 1 << 31;
/** The cell has doubled quotes, each pair of which stands for one. */
const ESCAPED: u32 = 1 << 30;
const LENGTH_MASK: u32 = ESCAPED - 1;
const CELL_BYTES: u32 = 8;
export const QUOTE: u8 = 0x22;
const CARRIAGE_RETURN: u8 = 0x0d;

/** @inline */
export function isSpace(byte: u32): bool {
  return byte === 0x20 || byte === 0x09;
}

/** @inline */
export function isBlank(start: usize, end: usize): bool {
  let at = start;
  while (at < end && isSpace(load<u8>(at))) at++;
  return at === end;
}

/** @inline */
function sameBytes(firstPtr: usize, secondPtr: usize, length: u32): bool {
  let same: u32 = 0;
  while (same < length && load<u8>(firstPtr + same) === load<u8>(secondPtr + same)) same++;
  return same === length;
}

/** The address just after `units` UTF-16 units of UTF-8 text. In quoted text, a doubled quote is one unit. @inline */
function skipUnits(start: usize, units: u32, quoted: bool): usize {
  let at = start;
  for (let left = i32(units); left > 0; left--) {
    const byte = load<u8>(at);
    if (byte < 0x80) at += quoted && byte === QUOTE ? 2 : 1;
    else if (byte < 0xf0) at += byte < 0xe0 ? 2 : 3;
    else {
      at += 4;
      left--;
    }
  }
  return at;
}

/**
 * Finds the cells of `rows` rows, and returns how many rows it kept: those that are not wholly empty.
 * A row must have `width` cells, of which only the first `columns` may hold anything. It stops at one that does not.
 * If the file `isPadded`, spaces that start an unquoted cell are not part of it.
 * `startsPtr` gets each kept row's offset in the text, and then the offset of the row that it stopped at, or -1.
 */
export function locateCells(
  textPtr: usize,
  isAscii: bool,
  lengthsPtr: usize,
  rows: u32,
  width: u32,
  columns: u32,
  delimiterPtr: usize,
  delimiterBytes: u32,
  newline: u8,
  isPadded: bool,
  cellsPtr: usize,
  startsPtr: usize,
): u32 {
  let at = textPtr;
  let lengths = lengthsPtr;
  let kept: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    const count = load<u32>(lengths);
    const rowCells = cellsPtr + kept * columns * CELL_BYTES;
    let isEmpty = true;
    let overflows = false;
    store<u32>(startsPtr + (kept << 2), at - textPtr);
    for (let cell: u32 = 0; cell < count; cell++) {
      const units = load<u32>(lengths + (cell << 2), 4);
      const isLast = cell === count - 1;
      let start = at;
      let end: usize;
      let flags: u32 = 0;
      if (load<u8>(at) === QUOTE) {
        end = skipUnits(++start, units, true);
        flags = end - start === units ? QUOTED : QUOTED | ESCAPED;
        // The tokeniser allows spaces after a closing quote.
        at = end + 1;
        if (isLast) while (load<u8>(at) !== newline) at++;
        else while (!sameBytes(at, delimiterPtr, delimiterBytes)) at++;
        isEmpty = false;
      } else {
        at = end = isAscii ? start + units : skipUnits(start, units, false);
        if (isLast) while (end > start && load<u8>(end - 1) === CARRIAGE_RETURN) end--;
        if (isPadded) while (start < end && isSpace(load<u8>(start))) start++;
        if (isEmpty) isEmpty = isBlank(start, end);
      }
      at += isLast ? 1 : delimiterBytes;
      if (cell < columns) {
        store<u32>(rowCells + cell * CELL_BYTES, start);
        store<u32>(rowCells + cell * CELL_BYTES, (end - start) | flags, 4);
      } else if (!isBlank(start, end)) overflows = true;
    }
    lengths += (count + 1) << 2;
    if (isEmpty) continue;
    if (count !== width || overflows) return kept;
    kept++;
  }
  store<i32>(startsPtr + (kept << 2), -1);
  return kept;
}

/** How many of `length` bytes are `byte`. */
export function countByte(textPtr: usize, length: u32, byte: u8): u32 {
  let count: u32 = 0;
  let done: u32 = 0;
  for (; done + 16 <= length; done += 16) {
    count += popcnt(i8x16.bitmask(i8x16.eq(v128.load(textPtr + done), i8x16.splat(byte))));
  }
  for (; done < length; done++) count += u32(load<u8>(textPtr + done) === byte);
  return count;
}

/** Copies in whole vectors, so up to 15 bytes past either end are touched. @inline */
export function copyCell(toPtr: usize, fromPtr: usize, length: u32): void {
  for (let done: u32 = 0; done < length; done += 16) v128.store(toPtr + done, v128.load(fromPtr + done));
}

/** Writes one column's text and offsets, and clears the validity of its cells that are empty and not quoted. */
export function gatherCells(
  cellsPtr: usize,
  columns: u32,
  column: u32,
  rows: u32,
  offsetsPtr: usize,
  valuesPtr: usize,
  validityPtr: usize,
): void {
  let out = valuesPtr;
  store<u32>(offsetsPtr, 0);
  for (let row: u32 = 0; row < rows; row++) {
    const cellPtr = cellsPtr + (row * columns + column) * CELL_BYTES;
    const start = usize(load<u32>(cellPtr));
    const word = load<u32>(cellPtr, 4);
    const length = word & LENGTH_MASK;
    if (word === 0) clearBit(validityPtr, row);
    if (word & ESCAPED) {
      for (let at = start; at < start + length; at += load<u8>(at) === QUOTE ? 2 : 1) store<u8>(out++, load<u8>(at));
    } else {
      copyCell(out, start, length);
      out += length;
    }
    store<u32>(offsetsPtr + (row << 2), out - valuesPtr, 4);
  }
}

/** Clears the validity of the cells that hold one given text, with or without spaces around it. */
export function clearListed(
  offsetsPtr: usize,
  valuesPtr: usize,
  rows: u32,
  textPtr: usize,
  textBytes: u32,
  validityPtr: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    let start = valuesPtr + load<u32>(offsetsPtr + (row << 2));
    let end = valuesPtr + load<u32>(offsetsPtr + (row << 2), 4);
    while (end - start > textBytes && isSpace(load<u8>(start))) start++;
    while (end - start > textBytes && isSpace(load<u8>(end - 1))) end--;
    if (end - start === textBytes && sameBytes(start, textPtr, textBytes)) clearBit(validityPtr, row);
  }
}
