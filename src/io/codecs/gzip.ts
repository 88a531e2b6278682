// The package's root compiles WebAssembly as it is imported, which stops a Worker from starting.
import { gunzip } from 'hyparquet-compressors/src/gzip.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { type ArenaCodec, defineCodec, throughHeap, undecodable } from './codec.js';
import { crc32 } from './crc32.js';

/** A member's header and trailer together. The trailer is the CRC and the length of its output. */
const LEAST_MEMBER_BYTES = 18;
/** Bytes that only look like the end of a member are rare, so this many mean damage. */
const MAX_FALSE_ENDS = 16;

const startsMember = (input: Uint8Array, at: number): boolean =>
  input[at] === 0x1f && input[at + 1] === 0x8b && input[at + 2] === 8;

const inflate = defineCodec('gzip', (input, length) => {
  if (!startsMember(input, 0) || input.length < LEAST_MEMBER_BYTES) throw new Error('it has no gzip header');
  return gunzip(input, new Uint8Array(length));
});

/**
 * The library reads no trailers, and doesn't say where members end. Nearly always there is one. Otherwise a member
 * ends where another header follows a trailer that agrees with the output.
 */
function* checkMembers(scope: Scope, input: Uint8Array, output: Uint8Array): Work<void> {
  const view = new DataView(input.buffer, input.byteOffset, input.length);
  let checked = 0;
  let falseEnds = 0;
  let end = view.getUint32(input.length - 4, true) === output.length ? input.length : LEAST_MEMBER_BYTES;
  for (; end <= input.length && falseEnds < MAX_FALSE_ENDS; end++) {
    if (end < input.length && !startsMember(input, end)) continue;
    const next = checked + view.getUint32(end - 4, true);
    if (next > output.length) continue;
    if ((yield* crc32(scope, output.subarray(checked, next))) === view.getInt32(end - 8, true)) checked = next;
    else falseEnds++;
  }
  if (checked < output.length) undecodable('gzip', 'its checksum does not match');
}

/** One gzip member, or several in a row. */
export const gzip: ArenaCodec = throughHeap(inflate, [1, 16], checkMembers);
