// The package's root compiles WebAssembly as it is imported, which stops a Worker from starting.
import { gunzip } from 'hyparquet-compressors/src/gzip.js';
import { type Codec, defineCodec } from './codec.js';

/** One gzip member, or several in a row. */
export const gzip: Codec = defineCodec('gzip', (input, length) => {
  if (input[0] !== 0x1f || input[1] !== 0x8b) throw new Error('it has no gzip header');
  return gunzip(input, new Uint8Array(length));
});
