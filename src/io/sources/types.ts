/** A file that the caller knows how to read. */
export interface ByteSource {
  /** Shown in errors and in `Dataset.files`. Hive folders are read from it. */
  readonly name: string;
  /** The file's size. */
  readonly byteLength: number;
  /** Changes whenever the bytes do. Sources with one name, length and version share a cached footer. */
  readonly version?: string;
  /** The bytes from `start` up to, but not including, `end`. */
  read(start: number, end: number, signal?: AbortSignal): Promise<Uint8Array>;
}

/** A Parquet file: an http(s) URL, its bytes, or where there are files a path, a folder or a `file:` URL. */
export type Source = string | URL | Blob | Uint8Array | ByteSource;
