// A chunk's page index has two halves: the offset index says where each page lies, and the column index bounds its
// values. The field numbers are those of parquet.thrift.
import { damaged, natural } from './damage.js';
import type { Thrift } from './element.js';
import type { ByteRange, Chunk } from './metadata.js';
import type { Leaf } from './schema.js';
import { type Provenance, readStatistics, type Statistics } from './statistics.js';

/** Whole pages that lie side by side in a file. */
export interface PageSpan extends ByteRange {
  /** The number of their first entry in the chunk, which in a column with no lists is its row. */
  readonly first: number;
  /** How many entries they hold: 0 for a dictionary page by itself. */
  readonly entries: number;
}

/** The data pages of a chunk that has no lists, checked to lie in order inside it and to hold all its rows. */
export function readOffsetIndex({ field_1: locations }: Thrift, chunk: Chunk): PageSpan[] {
  let [position, row] = [chunk.start, 0];
  const pages: PageSpan[] = locations.map((location: Thrift, i: number): PageSpan => {
    const start = natural(location.field_1, "a page's position", chunk.end);
    const first = natural(location.field_3, "a page's first row", chunk.entries);
    if (start < position || first !== row) damaged('its pages are out of order');
    position = start + natural(location.field_2, "a page's size", chunk.end - start);
    row = natural(locations[i + 1]?.field_3 ?? chunk.entries, "a page's first row");
    return { start, end: position, first, entries: natural(row - first, "a page's count of rows") };
  });
  // Some writers have left the header out of a page's size, or listed the dictionary as a page.
  const whole = pages.every((page, i) => page.entries > 0 && page.end === (pages[i + 1]?.start ?? chunk.end));
  return whole && pages.length > 0 ? pages : damaged('its pages do not fill their column');
}

/** The statistics of each of a chunk's `count` pages. */
export function readColumnIndex(index: Thrift, count: number, leaf: Leaf, provenance: Provenance): Statistics[] {
  const { field_1: nullPages, field_2: mins, field_3: maxes, field_5: nulls } = index;
  if ([nullPages, mins, maxes, nulls ?? mins].some((list) => list.length !== count)) damaged('it has other pages');
  // Some writers mark every page that has no bounds as a page of nulls, so only the count of nulls is believed.
  return nullPages.map((isNull: boolean, i: number) =>
    readStatistics(
      { field_3: nulls?.[i], ...(isNull ? {} : { field_5: maxes[i], field_6: mins[i] }) },
      leaf,
      provenance,
    ),
  );
}
