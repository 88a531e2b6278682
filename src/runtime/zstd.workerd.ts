import module from '../generated/zstd.wasm';

/** The Zstandard decoder, which workerd compiles with the Worker. */
export function zstdModule(): WebAssembly.Module {
  return module;
}
