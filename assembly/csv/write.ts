// Writes text columns as rows of CSV.
//
//   columns   for each: u32 offsets address, u32 values address, u32 validity address or 0, u32 whether to escape formulas
import { getBit } from '../column/bits';
import { copyCell, isSpace, QUOTE } from './cells';
import { COMMA, isDigit, MINUS, PLUS, POINT } from './number';

const COLUMN_BYTES: u32 = 16;
const APOSTROPHE: u8 = 0x27;
const TAB: u32 = 0x09;
const LINE_FEED: u8 = 0x0a;
const CARRIAGE_RETURN: u32 = 0x0d;
/** The first byte of a byte-order mark, which a reader would drop from the start of a file. */
const MARK_START: u8 = 0xef;

/** Whether a spreadsheet would run the text. It only reads a signed number, such as `+441632960000`. @inline */
function isFormula(start: usize, end: usize): bool {
  let at = start;
  while (at < end && load<u8>(at) === 0x20) at++;
  if (at === end) return false;
  const first = u32(load<u8>(at++));
  if (first !== PLUS && first !== MINUS)
    return first === 0x3d || first === 0x40 || first === TAB || first === CARRIAGE_RETURN;
  while (at < end && (isDigit(load<u8>(at)) || load<u8>(at) === POINT)) at++;
  return at < end;
}

/** Text is quoted if it holds any delimiter that a reader might guess, and not only the one in use. @inline */
function needsQuotes(start: usize, end: usize, delimiter: u32): bool {
  if (start === end || isSpace(load<u8>(start)) || isSpace(load<u8>(end - 1)) || load<u8>(start) === MARK_START)
    return true;
  for (let at = start; at < end; at++) {
    const byte = u32(load<u8>(at));
    if (byte <= CARRIAGE_RETURN || byte === QUOTE || byte === delimiter) return true;
    if (byte === COMMA || byte === 0x3b || byte === 0x7c) return true;
  }
  return false;
}

/** @inline */
function writeCell(start: usize, end: usize, escapes: bool, delimiter: u32, outPtr: usize): usize {
  let out = outPtr;
  const isEscaped = escapes && isFormula(start, end);
  if (!isEscaped && !needsQuotes(start, end, delimiter)) {
    copyCell(out, start, u32(end - start));
    return out + end - start;
  }
  store<u8>(out++, QUOTE);
  if (isEscaped) store<u8>(out++, APOSTROPHE);
  for (let at = start; at < end; at++) {
    if (load<u8>(at) === QUOTE) store<u8>(out++, QUOTE);
    store<u8>(out++, load<u8>(at));
  }
  store<u8>(out++, QUOTE);
  return out;
}

/** Returns the bytes written: for each cell, at most twice its length, three bytes more, and a delimiter. */
export function writeRows(
  columnsPtr: usize,
  columns: u32,
  rows: u32,
  delimiterPtr: usize,
  delimiterBytes: u32,
  outPtr: usize,
): u32 {
  let out = outPtr;
  for (let row: u32 = 0; row < rows; row++) {
    for (let column: u32 = 0; column < columns; column++) {
      if (column > 0) {
        copyCell(out, delimiterPtr, delimiterBytes);
        out += delimiterBytes;
      }
      const columnPtr = columnsPtr + column * COLUMN_BYTES;
      const validityPtr = load<usize>(columnPtr, 8);
      if (validityPtr && !getBit(validityPtr, row)) continue;
      const offsetPtr = load<usize>(columnPtr) + (row << 2);
      const valuesPtr = load<usize>(columnPtr, 4);
      const start = valuesPtr + load<u32>(offsetPtr);
      out = writeCell(
        start,
        valuesPtr + load<u32>(offsetPtr, 4),
        load<bool>(columnPtr, 12),
        load<u8>(delimiterPtr),
        out,
      );
    }
    store<u8>(out++, LINE_FEED);
  }
  return u32(out - outPtr);
}
