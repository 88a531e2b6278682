// The reference decoder, from the zstddec package. It verifies the checksum of any frame that has one.
import { zstdModule } from '#kernels/zstd';
import { Context } from '../../engine/context.js';
import type { Ptr, Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { type Codec, type Library, runLibrary, undecodable } from './codec.js';

/** Its stack ends at 69,536, and its context is 95,808 bytes. */
const ZSTD: Library = { module: zstdModule, room: 165_376, cost: [1 / 16, 2] };
/** The decoder returns an error as its code, negated. */
const WRONG_CHECKSUM = -22;

/** One Zstandard frame, or several in a row. */
export function* zstdInArena(scope: Scope, input: Uint8Array, length: number): Work<Ptr> {
  const [output, written] = yield* runLibrary(scope, ZSTD, input, length);
  if (written === length) return output;
  if (written === WRONG_CHECKSUM) undecodable('Zstandard', 'its checksum does not match');
  return undecodable(
    'Zstandard',
    written < 0 ? `the decoder reports error ${-written}` : `it does not hold the ${length} bytes it claims`,
  );
}

function* copiedOut(scope: Scope, input: Uint8Array, length: number): Work<Uint8Array> {
  const output = yield* zstdInArena(scope, input, length);
  return scope.arena.bytes.slice(output, output + length);
}

/** The same, for a caller that has no arena. */
export const zstd: Codec = (input, length) =>
  length === 0
    ? new Uint8Array(0)
    : new Context({ maxMemory: Infinity }).run((scope) => copiedOut(scope, input, length));
