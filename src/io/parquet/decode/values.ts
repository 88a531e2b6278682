import { fail } from '../../../base/errors.js';
import type { Cursor } from '../format/cursor.js';
import { damaged } from '../format/damage.js';
import { readDeltas } from './delta.js';
import { readHybrid } from './hybrid.js';
import type { Workspace } from './workspace.js';

/** Stored values side by side: of one width, or between `offsets`. */
export interface Stored {
  readonly bytes: Uint8Array;
  readonly offsets?: Int32Array | undefined;
}

/** Gathers one chunk's values, page by page, in the buffers that Arrow will use. */
export interface Values {
  /** Appends `count` values, which is more than 0. */
  append(encoding: string, cursor: Cursor, count: number): void;
  /** Appends the values of `dictionary` at `indices`. */
  gather(dictionary: Stored, indices: Int32Array): void;
  /** The values, moved apart to leave a gap at each of the `slots` whose bit in `present` is 0. */
  finish(slots: number, present?: Uint8Array): Stored;
}

/** Fails on an encoding that isn't known, or doesn't fit the column's type. */
export function unreadable(encoding: string | undefined): never {
  return damaged(`a page has an encoding that can't be read there (${encoding ?? 'unknown'})`);
}

/** Fails on an index that its dictionary doesn't have. */
export function badIndex(): never {
  return damaged('a page points outside its dictionary');
}

/** Refuses more bytes than Arrow's 32-bit offsets reach. */
export function checkOffset(end: number, workspace: Workspace): void {
  if (end >= 2 ** 31) {
    fail('LIMIT_EXCEEDED', `${workspace.what} finds over 2 GiB in one row group. Write smaller row groups.`);
  }
}

/** The dictionary indices of a page, in the workspace's scratch. */
export function readIndices(cursor: Cursor, count: number, workspace: Workspace): Int32Array {
  const indices = workspace.scratch(count);
  const width = cursor.byte();
  readHybrid(cursor.take(cursor.left), width, indices);
  return indices;
}

/**
 * Reads the lengths of DELTA_BYTE_ARRAY, where each value is a prefix of the one before and then bytes of its own.
 * Returns each value's length, and the function that writes the values side by side.
 */
export function readFrontCoded(
  cursor: Cursor,
  count: number,
  workspace: Workspace,
): { lengths: Int32Array; write(output: Uint8Array): void } {
  const both = workspace.scratch(2 * count);
  const [prefixes, lengths] = [both.subarray(0, count), both.subarray(count)];
  readDeltas(cursor, prefixes, 1);
  readDeltas(cursor, lengths, 1);
  for (let i = 0, previous = 0; i < count; previous = lengths[i++]) {
    if (prefixes[i] >>> 0 > previous || lengths[i] >>> 0 > cursor.left) damaged('a page has an impossible length');
    lengths[i] += prefixes[i];
  }
  const write = (output: Uint8Array): void => {
    const { bytes } = cursor;
    for (let i = 0, at = 0, previous = 0; i < count; i++) {
      let from = cursor.skip(lengths[i] - prefixes[i]);
      const start = at;
      for (const end = start + prefixes[i]; at < end; ) output[at++] = output[previous++];
      for (const end = start + lengths[i]; at < end; ) output[at++] = bytes[from++];
      previous = start;
    }
  };
  return { lengths, write };
}
