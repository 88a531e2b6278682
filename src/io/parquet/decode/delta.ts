// DELTA_BINARY_PACKED, in 32-bit halves: hyparquet's decoder makes several BigInts for each 64-bit value.
import type { Cursor } from '../format/cursor.js';
import { damaged } from '../format/damage.js';
import { bitsAt } from './hybrid.js';

/** A zigzag varint as the low and high halves of a 64-bit integer. */
function readZigzag(cursor: Cursor): [low: number, high: number] {
  const start = cursor.offset;
  cursor.varint();
  let value = 0n;
  for (let at = cursor.offset - 1; at >= start; at--) value = (value << 7n) | BigInt(cursor.bytes[at] & 0x7f);
  value = (value >> 1n) ^ -(value & 1n);
  return [Number(BigInt.asIntN(32, value)), Number(BigInt.asIntN(32, value >> 32n))];
}

/** Fills `output` with integers of one or two 32-bit `words` each, and leaves the cursor after them. */
export function readDeltas(cursor: Cursor, output: Int32Array, words: 1 | 2): void {
  const { bytes } = cursor;
  const blockLength = cursor.varint();
  const miniblocks = cursor.varint();
  const perMiniblock = blockLength / miniblocks;
  if (!(perMiniblock > 0 && perMiniblock % 8 === 0)) damaged('a page of deltas has blocks of an impossible size');
  if (cursor.varint() * words < output.length) damaged('a page of deltas has too few values');
  let [low, high] = readZigzag(cursor);
  output[0] = low;
  if (words === 2) output[1] = high;
  for (let i = words; i < output.length; ) {
    const [minLow, minHigh] = readZigzag(cursor);
    for (const width of cursor.take(miniblocks)) {
      if (i >= output.length) break;
      if (width > 64) damaged('a page packs its deltas more than 64 bits wide');
      const length = Math.min(perMiniblock, (output.length - i) / words);
      const start = cursor.skip(Math.ceil((length * width) / 8));
      cursor.offset = Math.min(bytes.length, start + (perMiniblock / 8) * width);
      const lowBits = Math.min(width, 32);
      for (let n = 0, bit = 0; n < length; n++, bit += width) {
        const sum = (low >>> 0) + (minLow >>> 0) + (bitsAt(bytes, start, bit, lowBits) >>> 0);
        low = sum | 0;
        output[i++] = low;
        if (words === 1) continue;
        const extra = width > 32 ? bitsAt(bytes, start, bit + 32, width - 32) : 0;
        high = (high + minHigh + extra + Math.floor(sum / 2 ** 32)) | 0;
        output[i++] = high;
      }
    }
  }
}
