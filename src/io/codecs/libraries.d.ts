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
