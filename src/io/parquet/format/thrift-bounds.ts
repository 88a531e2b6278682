// hyparquet decodes Thrift, and allocates each list at the length it claims before reading an item. A few bad bytes
// could take all memory that way, so the lengths are first checked against the bytes that are there.
import { Cursor } from './cursor.js';
import { damaged } from './damage.js';

const [BYTE, DOUBLE, BINARY, LIST, STRUCT] = [3, 7, 8, 9, 12];
const LONG_LIST = 15;
/** Parquet's own structures nest about half as deep. */
const MAX_DEPTH = 16;

function countValues(cursor: Cursor, type: number, depth: number): number {
  if (depth > MAX_DEPTH) damaged('its metadata nests too deeply');
  let count = 1;
  if (type === STRUCT) {
    for (let head = cursor.byte(); head & 15; head = cursor.byte()) {
      if (head < 16) cursor.varint();
      count += countValues(cursor, head & 15, depth + 1);
    }
  } else if (type === LIST) {
    const head = cursor.byte();
    const length = head >> 4 === LONG_LIST ? cursor.varint() : head >> 4;
    // Every item takes a byte or more, so a false length runs off the end.
    for (let i = 0; i < length; i++) count += countValues(cursor, Math.max(head & 15, BYTE), depth + 1);
  } else if (type === BINARY) cursor.skip(cursor.varint());
  else if (type === BYTE || type === DOUBLE) cursor.skip(type === BYTE ? 1 : 8);
  else if (type > BYTE) cursor.varint();
  return count;
}

/** Checks the structure at the start of `bytes`, and returns how many values decoding it will make. */
export function checkThriftBounds(bytes: Uint8Array): number {
  return countValues(new Cursor(bytes), STRUCT, 0);
}
