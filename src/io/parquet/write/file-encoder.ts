// The only file that calls hyparquet-writer, which encodes pages, statistics and the footer. It is given a leaf at a
// time, because its own writer takes a whole row group as JavaScript objects, and cannot be stopped part-way.

import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writeColumn } from 'hyparquet-writer/src/column.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { snappyCompress } from 'hyparquet-writer/src/snappy.js';
import { unconvertMinMax } from 'hyparquet-writer/src/unconvert.js';
import type { ColumnChunk, ColumnMetaData, RowGroup, SchemaElement } from './footer-types.js';
import type { Entries } from './levels.js';
import type { WriteParquetOptions } from './options.js';
import type { FileSchema, Leaf } from './schema.js';

/** "PAR1", which starts and ends a file. */
const MAGIC = 0x31524150;
const PAGE_BYTES = 2 ** 20;
/** Longer bounds of text and bytes are cut to this, which keeps the footer small. */
const BOUND_BYTES = 64;

/** Replaces bounds that point into a row group's buffers with short copies, so that the footer doesn't keep those. */
function detachBounds({ statistics }: ColumnMetaData, element: SchemaElement): void {
  for (const key of ['min_value', 'max_value'] as const) {
    const value = statistics?.[key];
    if (!statistics || !(value instanceof Uint8Array)) continue;
    const bound = unconvertMinMax(value, element, key === 'max_value', BOUND_BYTES) as Uint8Array;
    statistics[key] = new Uint8Array(bound);
    statistics[`is_${key}_exact`] = bound === value;
  }
}

/** A dictionary stays one. Otherwise the library chooses, unless its dictionary would take -0 for 0. */
function encodingOf({ isDictionary }: Leaf, { values }: Entries): 'RLE_DICTIONARY' | 'PLAIN' | undefined {
  if (isDictionary && values.some((value) => value !== null)) return 'RLE_DICTIONARY';
  return values.some((value) => Object.is(value, -0)) ? 'PLAIN' : undefined;
}

/** Makes the bytes of one file, in order: each row group's chunks, and then the footer. */
export class FileEncoder {
  readonly #schema: FileSchema;
  readonly #codec: 'SNAPPY' | 'UNCOMPRESSED';
  readonly #groups: RowGroup[] = [];
  #chunks: ColumnChunk[] = [];
  #offset = 0;

  constructor(schema: FileSchema, { compression }: WriteParquetOptions) {
    this.#schema = schema;
    this.#codec = compression === 'none' ? 'UNCOMPRESSED' : 'SNAPPY';
  }

  /** The next leaf of the current row group. */
  encodeChunk(leaf: Leaf, entries: Entries): Uint8Array<ArrayBuffer> {
    const { path } = leaf;
    const element = path[path.length - 1];
    return this.#append((writer) => {
      const column = {
        columnName: element.name,
        element,
        schemaPath: path,
        codec: this.#codec,
        compressors: { SNAPPY: snappyCompress },
        // Intervals have no order.
        stats: element.converted_type !== 'INTERVAL',
        pageSize: PAGE_BYTES,
        columnIndex: false,
        offsetIndex: false,
        encoding: encodingOf(leaf, entries),
      };
      const { chunk } = writeColumn({ writer, column, pageData: entries });
      detachBounds(chunk.meta_data as ColumnMetaData, element);
      this.#chunks.push(chunk);
    });
  }

  endRowGroup(rows: number): void {
    const columns = this.#chunks;
    const total_byte_size = columns.reduce(
      (sum, { meta_data }) => sum + (meta_data?.total_uncompressed_size ?? 0n),
      0n,
    );
    this.#groups.push({ columns, total_byte_size, num_rows: BigInt(rows) });
    this.#chunks = [];
  }

  encodeFooter(): Uint8Array<ArrayBuffer> {
    return this.#append((writer) => {
      const footer = {
        version: 2,
        created_by: 'arrow-join',
        schema: this.#schema.elements,
        num_rows: this.#groups.reduce((sum, group) => sum + group.num_rows, 0n),
        row_groups: this.#groups,
        key_value_metadata: this.#schema.metadata,
        metadata_length: 0,
      };
      writeMetadata(writer, footer, Infinity);
      writer.appendUint32(MAGIC);
    });
  }

  /** The bytes that `write` adds to the file. */
  #append(write: (writer: ByteWriter) => void): Uint8Array<ArrayBuffer> {
    const writer = new ByteWriter();
    writer.offset = this.#offset;
    if (this.#offset === 0) writer.appendUint32(MAGIC);
    write(writer);
    this.#offset = writer.offset;
    return new Uint8Array(writer.getBuffer());
  }
}
