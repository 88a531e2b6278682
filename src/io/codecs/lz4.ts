// LZ4 blocks come in three wrappings. The library decodes blocks, and this file finds them: the library's own frame
// reader verifies no checksum and trusts every length.
import lz4 from 'lz4js';
import xxh32 from 'lz4js/xxh32.js';
import { type Codec, defineCodec } from './codec.js';

const FRAME_MAGIC = 0x184d2204;
const HAS_DICTIONARY = 0x01;
const HAS_CONTENT_CHECKSUM = 0x04;
const HAS_CONTENT_SIZE = 0x08;
const HAS_BLOCK_CHECKSUMS = 0x10;
const BLOCK_SIZE_MASK = 0x7fffffff;
const WRONG_CHECKSUM = 'its checksum does not match';

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function complete(output: Uint8Array, written: number): Uint8Array {
  if (written !== output.length) throw new Error(`it holds ${written} bytes, not ${output.length}`);
  return output;
}

function readBlock(input: Uint8Array, length: number): Uint8Array {
  const output = new Uint8Array(length);
  return complete(output, lz4.decompressBlock(input, output, 0, input.length, 0));
}

function readFrames(input: Uint8Array, length: number): Uint8Array {
  const view = viewOf(input);
  const output = new Uint8Array(length);
  const verify = (bytes: Uint8Array, start: number, end: number, checksumAt: number): void => {
    if (xxh32.hash(0, bytes, start, end - start) !== view.getUint32(checksumAt, true)) throw new Error(WRONG_CHECKSUM);
  };
  let written = 0;
  for (let at = 0; at < input.length && written < length; ) {
    if (view.getUint32(at, true) !== FRAME_MAGIC) throw new Error('it has no frame header');
    const flags = input[at + 4];
    if (flags & HAS_DICTIONARY) throw new Error('it needs a dictionary');
    const described = flags & HAS_CONTENT_SIZE ? 10 : 2;
    const frameStart = written;
    // The header's checksum is the second byte of its hash.
    if (((xxh32.hash(0, input, at + 4, described) >> 8) & 0xff) !== input[at + 4 + described]) {
      throw new Error(WRONG_CHECKSUM);
    }
    at += 5 + described;
    for (let header = view.getUint32(at, true); header !== 0; header = view.getUint32(at, true)) {
      const size = header & BLOCK_SIZE_MASK;
      const start = at + 4;
      if (start + size > input.length) throw new Error('a block is cut short');
      if (flags & HAS_BLOCK_CHECKSUMS) verify(input, start, start + size, start + size);
      if (size === header) {
        written = lz4.decompressBlock(input, output, start, size, written);
      } else {
        output.set(input.subarray(start, start + size), written);
        written += size;
      }
      at = start + size + (flags & HAS_BLOCK_CHECKSUMS ? 4 : 0);
    }
    if (flags & HAS_CONTENT_CHECKSUM && written <= length) verify(output, frameStart, written, at + 4);
    at += flags & HAS_CONTENT_CHECKSUM ? 8 : 4;
  }
  return complete(output, written);
}

/**
 * Hadoop writes a big-endian length of output, and then blocks until that is filled, each after its own length.
 * Undefined if the input isn't laid out that way.
 */
function readHadoop(input: Uint8Array, length: number): Uint8Array | undefined {
  const view = viewOf(input);
  const output = new Uint8Array(length);
  let [at, written] = [0, 0];
  while (at + 4 <= input.length) {
    const end = written + view.getUint32(at);
    at += 4;
    if (end > length) return undefined;
    while (written < end) {
      const size = at + 4 <= input.length ? view.getUint32(at) : Infinity;
      if (at + 4 + size > input.length) return undefined;
      written = lz4.decompressBlock(input, output, at + 4, size, written);
      at += 4 + size;
    }
    if (written !== end) return undefined;
  }
  return at === input.length && written === length ? output : undefined;
}

/** The LZ4 frame format, which Arrow IPC uses. */
export const lz4Frame: Codec = /* @__PURE__ */ defineCodec('LZ4', readFrames);

/** One bare block: Parquet's LZ4_RAW. */
export const lz4Raw: Codec = /* @__PURE__ */ defineCodec('LZ4', readBlock);

/** Parquet's older LZ4 codec, under which writers have stored Hadoop's blocks, frames and bare blocks. */
export const lz4Legacy: Codec = /* @__PURE__ */ defineCodec('LZ4', (input, length) =>
  input.length >= 4 && viewOf(input).getUint32(0, true) === FRAME_MAGIC
    ? readFrames(input, length)
    : (readHadoop(input, length) ?? readBlock(input, length)),
);
