// The footer, from hyparquet's Thrift decoder. Its `parquetMetadata` can't serve here: it rounds the bounds of
// decimals, decodes binary ones as text, and drops the column orders that say whether bounds can be trusted.
// The field numbers are those of parquet.thrift.
import { CompressionCodecs } from 'hyparquet/src/constants.js';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { MAX_ROWS } from '../../../base/limits.js';
import { ARROW_SCHEMA_KEY, readArrowHints } from './arrow-hints.js';
import { Cursor } from './cursor.js';
import { damaged, natural } from './damage.js';
import { type Thrift, text } from './element.js';
import { buildSchema, type FileSchema } from './schema.js';
import { readStatistics, type Statistics } from './statistics.js';
import { checkThriftBounds } from './thrift-bounds.js';

/** Rough sizes on the JavaScript heap, for `maxMemory` and the cache. */
const THRIFT_VALUE_BYTES = 48;
const CHUNK_BYTES = 320;
const COLUMN_BYTES = 400;

/** One leaf column's pages in one row group. */
export interface Chunk {
  readonly start: number;
  readonly end: number;
  readonly codec: string;
  /** Values, nulls and empty lists. */
  readonly entries: number;
  readonly statistics: Statistics;
}

/** A row group, with a chunk for each leaf. */
export interface RowGroup {
  readonly numRows: number;
  readonly chunks: readonly Chunk[];
}

/** What is kept of a footer. */
export interface Metadata extends FileSchema {
  readonly numRows: number;
  /** Those that have rows. */
  readonly rowGroups: readonly RowGroup[];
  /** About how many bytes all this holds. */
  readonly cost: number;
}

function readChunk(column: Thrift, dataEnd: number, statistics: (raw: Thrift) => Statistics): Chunk {
  if (column.field_1?.length) damaged('its data is kept in other files, so open those');
  const meta = column.field_3;
  // Writers leave a dictionary's offset at 0 for none, or give a data offset that is already the dictionary's.
  const offsets = [meta.field_9, meta.field_11].filter((offset) => offset > 0).map(Number);
  const start = natural(Math.min(...offsets), "a column's position", dataEnd);
  return {
    start,
    end: start + natural(meta.field_7, "a column's size", dataEnd - start),
    codec: CompressionCodecs[meta.field_4],
    entries: natural(meta.field_5, "a column's count of values", MAX_ROWS),
    statistics: statistics(meta.field_12),
  };
}

/** Reads and checks a footer that starts at `dataEnd`. `room` throws if that many bytes would pass the limit. */
export function parseMetadata(bytes: Uint8Array, dataEnd: number, room: (bytes: number) => void): Metadata {
  room(checkThriftBounds(bytes) * THRIFT_VALUE_BYTES);
  const file: Thrift = deserializeTCompactProtocol(new Cursor(bytes));
  if (file.field_8) damaged('it is encrypted');
  const keyValues = new Map<string, string>(
    file.field_5?.map((pair: Thrift) => [text(pair.field_1), text(pair.field_2)]),
  );
  const hints = readArrowHints(keyValues.get(ARROW_SCHEMA_KEY));
  const fromSpark = [...keyValues.keys()].some((key) => key.startsWith('org.apache.spark.'));
  const { columns, leaves } = buildSchema(file.field_2, hints, fromSpark);
  const writer = text(file.field_6);

  const rowGroups: RowGroup[] = [];
  for (const group of file.field_4) {
    const numRows = natural(group.field_3, "a row group's count of rows", MAX_ROWS);
    if (numRows === 0) continue;
    if (group.field_1.length !== leaves.length) damaged("a row group doesn't have the schema's columns");
    const chunks = leaves.map((leaf, i) => {
      const statistics = (raw: Thrift): Statistics => readStatistics(raw, leaf, file.field_7?.[i], writer);
      const chunk = readChunk(group.field_1[i], dataEnd, statistics);
      if (leaf.repetition === 0 ? chunk.entries !== numRows : chunk.entries < numRows) {
        damaged("a column's count of values doesn't fit its row group");
      }
      return chunk;
    });
    rowGroups.push({ numRows, chunks });
  }
  const numRows = rowGroups.reduce((sum, group) => sum + group.numRows, 0);
  const cost = 2 * bytes.length + leaves.length * (COLUMN_BYTES + rowGroups.length * CHUNK_BYTES);
  return { columns, leaves, rowGroups, numRows, cost };
}
