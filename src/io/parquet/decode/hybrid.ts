// Parquet's mix of run lengths and bit packing, which holds levels, dictionary indices and booleans.
// It is most of the work in a dictionary-encoded file, so it reads a word at a time where hyparquet reads a byte.
import { Cursor } from '../format/cursor.js';
import { damaged } from '../format/damage.js';

/** The widest value that one 32-bit load holds at any bit offset. */
const ONE_LOAD_BITS = 25;

/** Up to 32 bits, from `bit` bits past `start`. Bytes past the end count as zero. */
export function bitsAt(bytes: Uint8Array, start: number, bit: number, width: number): number {
  const at = start + Math.floor(bit / 8);
  const shift = bit & 7;
  const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
  const value = shift === 0 ? word : (word >>> shift) | (bytes[at + 4] << (32 - shift));
  return width === 32 ? value : value & ~(-1 << width);
}

/** Fills `output[from..to)` with `width`-bit values that are packed from the byte `start`, low bits first. */
export function unpack(
  cursor: Cursor,
  start: number,
  width: number,
  output: Int32Array,
  from: number,
  to: number,
): void {
  const { bytes, view } = cursor;
  let [i, at] = [from, start];
  if (width <= ONE_LOAD_BITS) {
    const mask = (1 << width) - 1;
    // Eight values fill `width` bytes.
    for (const last = bytes.length - width - 4; i + 8 <= to && at <= last; at += width) {
      for (let bit = 0, end = i + 8; i < end; bit += width) {
        output[i++] = (view.getInt32(at + (bit >> 3), true) >>> (bit & 7)) & mask;
      }
    }
  }
  for (let bit = 0; i < to; bit += width) output[i++] = bitsAt(bytes, at, bit, width);
}

/** Fills `output` with values of `width` bits. */
export function readHybrid(bytes: Uint8Array, width: number, output: Int32Array): void {
  if (width > 32) damaged('a page packs its values more than 32 bits wide');
  if (width === 0) return void output.fill(0);
  const cursor = new Cursor(bytes);
  for (let i = 0; i < output.length; ) {
    const header = cursor.varint();
    const packed = header % 2 === 1;
    const length = Math.min(Math.floor(header / 2) * (packed ? 8 : 1), output.length - i);
    // Only the last run can be cut short, so the padding that some writers leave out is never asked for.
    if (packed) unpack(cursor, cursor.skip(Math.ceil((length * width) / 8)), width, output, i, i + length);
    else output.fill(bitsAt(bytes, cursor.skip((width + 7) >> 3), 0, width), i, i + length);
    i += length;
  }
}

/** Whether the first `count` one-bit values are all 1, as they are in a nullable column with no nulls. */
export function allOnes(bytes: Uint8Array, count: number): boolean {
  const cursor = new Cursor(bytes);
  for (let left = count; left > 0; ) {
    const header = cursor.varint();
    const length = Math.floor(header / 2);
    if (header % 2 === 0) {
      if (cursor.byte() !== 1) return false;
      left -= length;
    } else {
      for (let i = 0; i < length && left > 0; i++, left -= 8) {
        const mask = left < 8 ? (1 << left) - 1 : 0xff;
        if ((cursor.byte() & mask) !== mask) return false;
      }
    }
  }
  return true;
}
