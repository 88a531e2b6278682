import { fail } from '../../base/errors.js';

/**
 * Decompresses `input` into a new array of exactly `length` bytes, which starts its own buffer and so is aligned for
 * every type. Never grows past `length`: the caller checks that against its budget first. A failure is BAD_DATA.
 */
export type Codec = (input: Uint8Array, length: number) => Uint8Array;

/** Gives a library's decompressor the guarantees of a {@link Codec}. */
export function defineCodec(name: string, decompress: Codec): Codec {
  return (input, length) => {
    // Writers leave an empty buffer empty, or store an empty frame.
    if (length === 0) return new Uint8Array(0);
    let output: Uint8Array;
    try {
      output = decompress(input, length);
    } catch (error) {
      return fail('BAD_DATA', `The ${name} data is damaged: ${(error as Error).message}.`, error);
    }
    if (output.length !== length) fail('BAD_DATA', `The ${name} data does not hold the ${length} bytes it claims.`);
    return output;
  };
}
