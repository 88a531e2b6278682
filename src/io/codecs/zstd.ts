// The reference decoder as the zstddec package builds it. That package's own loader is asynchronous and compiles
// from bytes, which workerd refuses, so the build takes the module out of it (scripts/codecs.js).
import { zstdModule } from '#zstd';
import { type Codec, defineCodec } from './codec.js';

interface Decoder {
  memory: WebAssembly.Memory;
  malloc(bytes: number): number;
  free(address: number): void;
  ZSTD_decompress(output: number, capacity: number, input: number, length: number): number;
  ZSTD_isError(result: number): number;
}

/** The module starts with 16 MiB. An instance that has outgrown this is dropped, since memory never shrinks. */
const KEPT_BYTES = 17 * 2 ** 20;
const MAX_BYTES = 2 ** 31 - KEPT_BYTES;

let idle: Decoder | undefined;

function instantiate(): Decoder {
  const env = { emscripten_notify_memory_growth(): void {} };
  return new WebAssembly.Instance(zstdModule(), { env }).exports as unknown as Decoder;
}

/** One Zstandard frame, or several in a row. */
export const zstd: Codec = defineCodec('Zstandard', (input, length) => {
  const decoder = idle ?? instantiate();
  // Out of reach while it works, so that a trap leaves no broken instance for the next call.
  idle = undefined;
  const from = input.length + length < MAX_BYTES ? decoder.malloc(input.length + length) : 0;
  if (from === 0) throw new Error(`${length} bytes are more than the decoder can hold`);
  const to = from + input.length;
  new Uint8Array(decoder.memory.buffer).set(input, from);
  const written = decoder.ZSTD_decompress(to, length, from, input.length);
  const output = decoder.ZSTD_isError(written) ? undefined : decoder.memory.buffer.slice(to, to + written);
  decoder.free(from);
  if (decoder.memory.buffer.byteLength <= KEPT_BYTES) idle = decoder;
  if (!output) throw new Error(`the decoder reports error ${-written}`);
  return new Uint8Array(output);
});
