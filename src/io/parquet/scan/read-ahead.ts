import { ConcurrencyLimit } from '../../../base/concurrency.js';
import { ArrowJoinError } from '../../../base/errors.js';
import type { Requests } from '../../sources/requests.js';
import type { Chunk } from '../format/metadata.js';
import type { Contents } from '../member.js';
import type { Part } from './bounds.js';
import { type Fetch, planFetches, type Range } from './ranges.js';

/** Row groups are fetched together up to this size, or this share of `maxMemory`. It trades requests against delay. */
const FETCH_BYTES = 4 * 2 ** 20;
const FETCH_SHARE = 1 / 32;
/** Bytes that wait their turn take at most this much, or this share of the free memory: decoding needs the rest. */
const AHEAD_BYTES = 128 * 2 ** 20;
const AHEAD_SHARE = 1 / 8;

/** A row group whose bytes have arrived. They are good until the next is asked for. */
interface Arrival {
  readonly part: Part;
  bytesOf(chunk: Chunk): Uint8Array;
}

/** Fetches the columns `names` of each row group, in order, with later ones already on their way. */
export async function* readAhead(
  { concurrency, cache }: Contents,
  parts: readonly Part[],
  names: readonly string[],
  requests: Requests,
): AsyncGenerator<Arrival, void> {
  const { budget } = requests;
  const window = new ConcurrencyLimit(concurrency);

  const readRange = async ({ member: { file, footer } }: Fetch, { start, end }: Range): Promise<Uint8Array> => {
    if (footer.whole || start === end) return footer.whole?.subarray(start, end) ?? new Uint8Array(0);
    try {
      return await window.run(() => file.read(start, end, footer.version, requests));
    } catch (error) {
      if (error instanceof ArrowJoinError && error.code === 'SOURCE_CHANGED') cache?.evict(file.cacheKey, footer);
      throw error;
    }
  };

  const plan = planFetches(parts, names, Math.min(FETCH_BYTES, budget.maxMemory * FETCH_SHARE));
  const queue: { fetch: Fetch; bodies: Promise<Uint8Array[]> }[] = [];
  let next = plan.next().value;
  let [queuedBytes, queuedRanges] = [0, 0];
  const hasRoom = ({ bytes }: Fetch): boolean => {
    const free = budget.maxMemory - budget.held + queuedBytes;
    // Twice the window, so that it stays full while the first in line is decoded.
    return queuedRanges < 2 * concurrency && queuedBytes + bytes <= Math.min(AHEAD_BYTES, free * AHEAD_SHARE);
  };

  try {
    while (next || queue.length > 0) {
      for (; next && (queue.length === 0 || hasRoom(next)); next = plan.next().value) {
        const fetch = next;
        budget.reserve(fetch.bytes, `Fetching a row group of ${fetch.member.file.name}`);
        queuedBytes += fetch.bytes;
        queuedRanges += fetch.ranges.length || 1;
        const bodies = Promise.all(fetch.ranges.map((range) => readRange(fetch, range)));
        // A failure is reported when its turn comes, after the rows before it.
        bodies.catch(() => {});
        queue.push({ fetch, bodies });
      }
      const { fetch, bodies } = queue.shift() as (typeof queue)[number];
      const arrived = new Map<Chunk, Uint8Array>();
      for (const [i, body] of (await budget.wait(bodies)).entries()) {
        const { start, chunks } = fetch.ranges[i];
        for (const chunk of chunks) arrived.set(chunk, body.subarray(chunk.start - start, chunk.end - start));
      }
      for (const part of fetch.parts) yield { part, bytesOf: (chunk) => arrived.get(chunk) as Uint8Array };
      budget.release(fetch.bytes);
      queuedBytes -= fetch.bytes;
      queuedRanges -= fetch.ranges.length || 1;
    }
  } finally {
    requests.cancel();
  }
}
