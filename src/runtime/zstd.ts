import { base64 } from '../generated/zstd-base64.js';
import { compile } from './compile.js';

const inlined = { code: base64 };

/** The Zstandard decoder, inlined and compiled on first use. */
export function zstdModule(): WebAssembly.Module {
  return compile(inlined);
}
