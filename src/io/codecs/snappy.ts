import { snappyModule } from '#kernels/snappy';
import type { Ptr, Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { type Library, runLibrary, undecodable } from './codec.js';

/** hysnappy, whose stack ends at 67,104. */
const SNAPPY: Library = { module: snappyModule, room: 67_136, cost: [1 / 16, 1] };
const MAX_LENGTH_BYTES = 5;

/** The length that a block starts with, as a varint, or -1. */
function claimedLength(input: Uint8Array): number {
  let length = 0;
  for (let i = 0; i < Math.min(MAX_LENGTH_BYTES, input.length); i++) {
    length += (input[i] & 0x7f) * 128 ** i;
    if (input[i] < 0x80) return length;
  }
  return -1;
}

/** A raw Snappy block. */
export function* snappy(scope: Scope, input: Uint8Array, length: number): Work<Ptr> {
  // The library writes up to the length that the block claims, whatever room there is.
  if (claimedLength(input) !== length) undecodable('Snappy', `it does not hold the ${length} bytes it should`);
  const [output, error] = yield* runLibrary(scope, SNAPPY, input, length);
  return error ? undecodable('Snappy', 'it is cut short, or copies from outside itself') : output;
}
