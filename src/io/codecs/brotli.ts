import { brotliDecode } from '../../generated/brotli.js';
import { type ArenaCodec, defineCodec, throughHeap } from './codec.js';

/** A Brotli stream. Given a number, the library stops at that many bytes; `maxOutputSize` is checked only afterwards. */
export const brotli: ArenaCodec = throughHeap(
  defineCodec('Brotli', (input, length) => brotliDecode(input, length)),
  [1 / 4, 16],
);
