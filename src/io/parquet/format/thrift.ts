// hyparquet decodes Thrift, and allocates each list at the length it claims before reading an item. A few bad bytes
// could take all memory that way, so the lengths are first checked against the bytes that are there.
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import type { Work } from '../../../engine/work.js';
import { Cursor } from './cursor.js';
import { damaged } from './damage.js';
import type { Thrift } from './element.js';

const [BYTE, DOUBLE, BINARY, LIST, STRUCT] = [3, 7, 8, 9, 12];
const LONG_LIST = 15;
/** Parquet's own structures nest about half as deep. */
const MAX_DEPTH = 16;
/** Roughly what a decoded value takes on the JavaScript heap. */
const THRIFT_VALUE_BYTES = 48;

function listLength(cursor: Cursor, head: number): number {
  return head >> 4 === LONG_LIST ? cursor.varint() : head >> 4;
}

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
    // Every item takes a byte or more, so a false length runs off the end.
    for (let left = listLength(cursor, head); left > 0; left--) {
      count += countValues(cursor, Math.max(head & 15, BYTE), depth + 1);
    }
  } else if (type === BINARY) cursor.skip(cursor.varint());
  else if (type === BYTE || type === DOUBLE) cursor.skip(type === BYTE ? 1 : 8);
  else if (type > BYTE) cursor.varint();
  return count;
}

/** Decodes the structure at the cursor. `room` is first told how many bytes that will take, and may refuse. */
export function readThrift(cursor: Cursor, room: (bytes: number) => void): Thrift {
  const start = cursor.offset;
  room(countValues(cursor, STRUCT, 0) * THRIFT_VALUE_BYTES);
  cursor.offset = start;
  return deserializeTCompactProtocol(cursor);
}

/**
 * Takes a long list of structures out of the structure in `bytes`, so that they can be decoded one at a time.
 * Gives the structure with that `field` left empty, and the bytes of each item.
 */
export function* splitList(bytes: Uint8Array, field: number): Work<[rest: Uint8Array, items: Uint8Array[]]> {
  const cursor = new Cursor(bytes);
  for (let id = 0, head = cursor.byte(); head & 15; head = cursor.byte()) {
    id = head < 16 ? cursor.varint() / 2 : id + (head >> 4);
    if (id !== field || (head & 15) !== LIST) {
      yield countValues(cursor, head & 15, 1);
      continue;
    }
    const listStart = cursor.offset;
    const items: Uint8Array[] = [];
    for (let left = listLength(cursor, cursor.byte()); left > 0; left--) {
      const start = cursor.offset;
      const values = countValues(cursor, STRUCT, 2);
      if (values === 1) damaged('its footer has an empty entry');
      items.push(bytes.subarray(start, cursor.offset));
      yield values;
    }
    const rest = new Uint8Array(listStart + 1 + cursor.left);
    rest.set(bytes.subarray(0, listStart));
    rest[listStart] = STRUCT;
    rest.set(bytes.subarray(cursor.offset), listStart + 1);
    return [rest, items];
  }
  return damaged('its footer lists no row groups');
}
