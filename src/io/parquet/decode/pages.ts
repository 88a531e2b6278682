import type { PageHeader } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { brotli } from '../../codecs/brotli.js';
import type { Codec } from '../../codecs/codec.js';
import { gzip } from '../../codecs/gzip.js';
import { lz4Legacy, lz4Raw } from '../../codecs/lz4.js';
import { snappy } from '../../codecs/snappy.js';
import { zstd } from '../../codecs/zstd.js';
import { Cursor } from '../format/cursor.js';
import { damaged, natural } from '../format/damage.js';
import type { Chunk } from '../format/metadata.js';
import { checkThriftBounds } from '../format/thrift-bounds.js';

const CODECS: Record<string, Codec | undefined> = {
  SNAPPY: snappy,
  GZIP: gzip,
  BROTLI: brotli,
  LZ4: lz4Legacy,
  LZ4_RAW: lz4Raw,
  ZSTD: zstd,
};
/** A real page header has a few dozen. */
const MAX_HEADER_VALUES = 1024;

/** A page of data or a dictionary, not yet decompressed. */
export interface Page {
  readonly header: PageHeader;
  readonly body: Uint8Array;
  /** Entries in a data page, or values in a dictionary. */
  readonly count: number;
}

/** The pages of a chunk. They are checked to hold just the entries that the footer claims. */
export function* readPages(bytes: Uint8Array, chunk: Chunk): Generator<Page> {
  const cursor = new Cursor(bytes);
  for (let left = chunk.entries; left > 0; ) {
    if (cursor.left === 0) damaged('its pages hold fewer values than its footer claims');
    if (checkThriftBounds(bytes.subarray(cursor.offset)) > MAX_HEADER_VALUES) damaged('a page header is too large');
    const header = parquetHeader(cursor);
    const body = cursor.take(natural(header.compressed_page_size, "a page's size"));
    if (header.type === 'DICTIONARY_PAGE') {
      yield { header, body, count: natural(header.dictionary_page_header?.num_values, "a dictionary's size", 2 ** 31) };
    } else if (header.type !== 'INDEX_PAGE') {
      const data = header.type === 'DATA_PAGE' ? header.data_page_header : header.data_page_header_v2;
      const count = natural(data?.num_values, "a page's count of values", left);
      left -= count;
      if (count > 0) yield { header, body, count };
    }
  }
}

/** Decompresses bytes of `chunk` to `length`, which the caller has reserved. */
export function decompress(chunk: Chunk, bytes: Uint8Array, length: number): Uint8Array {
  if (chunk.codec === 'UNCOMPRESSED') return bytes;
  const codec = CODECS[chunk.codec] ?? damaged(`its compression (${chunk.codec ?? 'unknown'}) is not supported`);
  return codec(bytes, length);
}
