import { Cursor } from '../format/cursor.js';
import { damaged, natural } from '../format/damage.js';
import type { Chunk } from '../format/metadata.js';
import type { Leaf } from '../format/schema.js';
import { BinaryValues } from './binary-values.js';
import { FixedValues } from './fixed-values.js';
import { allOnes, readHybrid } from './hybrid.js';
import { decompress, type Page, readPages } from './pages.js';
import { readIndices, type Stored, unreadable, type Values } from './values.js';
import type { Workspace } from './workspace.js';

/** A chunk's values, and the levels that place them. */
export interface Decoded {
  readonly entries: number;
  /** Undefined if all are 0. */
  readonly repetitions: Uint8Array | undefined;
  /** Undefined if every entry is a value. */
  readonly definitions: Uint8Array | undefined;
  readonly values: Values;
}

/** A data page's three parts. The levels are there if the leaf has them. */
interface Parts {
  readonly repetitions: Uint8Array | undefined;
  readonly definitions: Uint8Array | undefined;
  readonly values: Cursor;
  readonly encoding: string;
}

function newValues(leaf: Leaf, capacity: number, workspace: Workspace): Values {
  return leaf.width === 0 ? new BinaryValues(capacity, workspace) : new FixedValues(leaf, capacity, workspace);
}

/** Version 1 compresses the levels along with the values. Version 2 leaves them as they are, in front. */
function splitPage({ header, body }: Page, size: number, leaf: Leaf, chunk: Chunk): Parts {
  const { data_page_header: v1, data_page_header_v2: v2 } = header;
  if (v1 && header.type === 'DATA_PAGE') {
    const values = new Cursor(decompress(chunk, body, size));
    const levels = (most: number, encoding: string): Uint8Array | undefined =>
      most === 0 ? undefined : encoding === 'RLE' ? values.counted() : unreadable(encoding);
    const repetitions = levels(leaf.repetition, v1.repetition_level_encoding);
    const definitions = levels(leaf.definition, v1.definition_level_encoding);
    return { repetitions, definitions, values, encoding: v1.encoding };
  }
  if (!v2) damaged('a page has no header');
  const cursor = new Cursor(body);
  const repetitions = cursor.take(natural(v2.repetition_levels_byte_length, "a page's size of levels"));
  const definitions = cursor.take(natural(v2.definition_levels_byte_length, "a page's size of levels"));
  const length = natural(size - cursor.offset, "a page's size");
  const rest = cursor.take(cursor.left);
  return {
    repetitions: leaf.repetition > 0 ? repetitions : undefined,
    definitions: leaf.definition > 0 ? definitions : undefined,
    values: new Cursor(v2.is_compressed ? decompress(chunk, rest, length) : rest),
    encoding: v2.encoding,
  };
}

/** Fills `output` with levels, and returns how many are at `most`. */
function readLevels(bytes: Uint8Array, most: number, output: Uint8Array, workspace: Workspace): number {
  const levels = workspace.scratch(output.length);
  readHybrid(bytes, 32 - Math.clz32(most), levels);
  let count = 0;
  for (let i = 0; i < levels.length; i++) {
    const level = levels[i];
    if (level > most) damaged('a page has a level that its schema does not');
    count += Number(level === most);
    output[i] = level;
  }
  return count;
}

/** Decodes every page of one chunk. */
export function decodeChunk(bytes: Uint8Array, chunk: Chunk, leaf: Leaf, workspace: Workspace): Decoded {
  const { entries } = chunk;
  const values = newValues(leaf, entries, workspace);
  const repetitions = leaf.repetition > 0 ? workspace.bytes(entries) : undefined;
  let definitions: Uint8Array | undefined;
  let dictionary: Stored | undefined;
  let start = 0;

  const readDictionary = ({ header, body, count }: Page, size: number): void => {
    const encoding = header.dictionary_page_header?.encoding;
    if (encoding !== 'PLAIN' && encoding !== 'PLAIN_DICTIONARY') unreadable(encoding);
    const cursor = new Cursor(decompress(chunk, body, size));
    if (count > cursor.left * 8) damaged('a dictionary claims more values than it has');
    const words = newValues(leaf, count, workspace);
    if (count > 0) words.append('PLAIN', cursor, count);
    dictionary = words.finish(count);
  };

  const readData = (page: Page, size: number): void => {
    const parts = splitPage(page, size, leaf, chunk);
    const end = start + page.count;
    let count = page.count;
    if (repetitions)
      readLevels(parts.repetitions as Uint8Array, leaf.repetition, repetitions.subarray(start, end), workspace);
    if (parts.definitions && !(leaf.definition === 1 && allOnes(parts.definitions, count))) {
      definitions ??= workspace.bytes(entries).fill(leaf.definition);
      count = readLevels(parts.definitions, leaf.definition, definitions.subarray(start, end), workspace);
    }
    start = end;
    if (count === 0) return;
    if (!parts.encoding?.endsWith('DICTIONARY')) values.append(parts.encoding, parts.values, count);
    else values.gather(dictionary ?? damaged('its dictionary is missing'), readIndices(parts.values, count, workspace));
  };

  for (const page of readPages(bytes, chunk)) {
    const size = natural(page.header.uncompressed_page_size, "a page's size", 2 ** 31);
    const held = chunk.codec === 'UNCOMPRESSED' ? 0 : size;
    workspace.budget.check(page.count);
    workspace.reserve(held);
    (page.header.type === 'DICTIONARY_PAGE' ? readDictionary : readData)(page, size);
    workspace.budget.release(held);
  }
  return { entries, repetitions, definitions, values };
}
