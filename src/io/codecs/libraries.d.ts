declare module 'hyparquet-compressors/src/gzip.js' {
  export function gunzip(input: Uint8Array, output: Uint8Array): Uint8Array;
}

declare module 'lz4js' {
  const lz4: {
    /** Returns where the block's bytes end in `output`. */
    decompressBlock(input: Uint8Array, output: Uint8Array, start: number, length: number, outputStart: number): number;
  };
  export default lz4;
}

declare module 'lz4js/xxh32.js' {
  const xxh32: { hash(seed: number, input: Uint8Array, start: number, length: number): number };
  export default xxh32;
}
