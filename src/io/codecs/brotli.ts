import { brotliDecode } from '../../generated/brotli.js';
import { type Codec, defineCodec } from './codec.js';

/** A Brotli stream. Given a number, the library stops at that many bytes; `maxOutputSize` is checked only afterwards. */
export const brotli: Codec = defineCodec('Brotli', (input, length) => brotliDecode(input, length));
