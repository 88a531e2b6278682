/** A file on disk, as it was when it was found. */
export interface LocalFile {
  /** The path, starting as the caller wrote it. */
  readonly name: string;
  readonly byteLength: number;
  readonly version: string;
  /** Throws SOURCE_CHANGED if the file is no longer that version. */
  read(start: number, end: number): Promise<Uint8Array>;
}

/** Whether a file or folder is one that writers keep beside the data, such as `_SUCCESS` or `.part-0.crc`. */
export function isHidden(name: string): boolean {
  return name.startsWith('.') || (name.startsWith('_') && !name.includes('='));
}
