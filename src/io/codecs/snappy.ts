import { snappyUncompress } from 'hyparquet/src/snappy.js';
import { type Codec, defineCodec } from './codec.js';

/** A raw Snappy block. */
export const snappy: Codec = defineCodec('Snappy', (input, length) => {
  const output = new Uint8Array(length);
  snappyUncompress(input, output);
  return output;
});
