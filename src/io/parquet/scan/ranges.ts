import type { Chunk } from '../format/metadata.js';
import type { Member } from '../member.js';
import type { Part } from './bounds.js';

/** A gap this small is always read through. */
const SMALL_GAP_BYTES = 4096;
/** A larger gap is read through if it adds no more than this share: a request costs more than a few bytes do. */
const GAP_SHARE = 1 / 8;
/** Merging stops here, since past it requests side by side are quicker than one. */
const MAX_MERGED_BYTES = 8 * 2 ** 20;

/** Bytes of a file that one request fetches. */
export interface Range {
  readonly start: number;
  end: number;
  readonly chunks: Chunk[];
}

/** Row groups of one file that are fetched, and let go of, together. */
export interface Fetch {
  readonly member: Member;
  readonly parts: readonly Part[];
  readonly ranges: readonly Range[];
  /** Of all the ranges. */
  readonly bytes: number;
}

const sizeOf = (spans: readonly { start: number; end: number }[]): number =>
  spans.reduce((sum, { start, end }) => sum + end - start, 0);

function mergeRanges(chunks: Chunk[]): Range[] {
  const ranges: Range[] = [];
  for (const chunk of chunks.sort((a, b) => a.start - b.start)) {
    const last = ranges.at(-1);
    const merged = last ? chunk.end - last.start : Infinity;
    const gap = last ? chunk.start - last.end : Infinity;
    if (last && merged <= MAX_MERGED_BYTES && gap <= Math.max(SMALL_GAP_BYTES, sizeOf([chunk]) * GAP_SHARE)) {
      last.end = Math.max(last.end, chunk.end);
      last.chunks.push(chunk);
    } else ranges.push({ start: chunk.start, end: chunk.end, chunks: [chunk] });
  }
  return ranges;
}

/** Plans the requests for the columns `names`. Small row groups are fetched together, up to `fetchBytes`. */
export function* planFetches(
  parts: readonly Part[],
  names: readonly string[],
  fetchBytes: number,
): Generator<Fetch, void> {
  const chunksOf = ({ member, group }: Part): Chunk[] =>
    names.flatMap((name) => member.footer.columns.get(name)?.leaves.map((leaf) => group.chunks[leaf.index]) ?? []);
  for (let next = 0; next < parts.length; ) {
    const first = next;
    const { member } = parts[first];
    const chunks = chunksOf(parts[next++]);
    for (let size = sizeOf(chunks); parts[next]?.member === member; next++) {
      const more = chunksOf(parts[next]);
      size += sizeOf(more);
      if (size > fetchBytes) break;
      chunks.push(...more);
    }
    const ranges = mergeRanges(chunks);
    yield { member, parts: parts.slice(first, next), ranges, bytes: member.footer.whole ? 0 : sizeOf(ranges) };
  }
}
