import { base64 } from '../generated/zstd-base64.js';
import { compileBase64 } from './compile.js';

let module: WebAssembly.Module | undefined;

/** The Zstandard decoder, inlined and compiled on first use. */
export function zstdModule(): WebAssembly.Module {
  module ??= compileBase64(base64);
  return module;
}
