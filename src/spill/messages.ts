// What is spilled is a run of Arrow IPC record batch messages. The query that wrote them is their only reader, so the
// schema and any dictionaries stay in its memory. That leaves one fixed layout, and spares every query the 40 kB of
// the general encoder and decoder in io/ipc.
//
//   message   0xffffffff | metadata length | metadata | body
//   metadata  a FlatBuffer: the header below, then a (length, nulls) for each column, then an (offset, length) for each buffer

import { Data } from 'apache-arrow/data';
import { layoutOf } from '../types/traits.js';

/** The FlatBuffer's first 32-bit words: a Message table of version 5, whose header is a RecordBatch table. */
// biome-ignore format: one line for each table, and for the list of its fields' places
const HEADER = Int32Array.of(
  16,
  0x0018000c, 0x00060004, 0x00100008,
  12, 0x00030004, 32, 0, 0, 0,
  0x0018000a, 0x00040010, 0x00000008, 0,
  16, 0, 0, 0, 0, 0,
  0, 0,
);
/** Where the parts that vary are, in words from the FlatBuffer's start. The count of columns is the header's last word. */
const [BODY_LENGTH, NODES_OFFSET, BUFFERS_OFFSET, ROWS] = [8, 15, 16, 18];
const PREFIX_WORDS = 2;

const padded = (bytes: number): number => Math.ceil(bytes / 8) * 8;

/** A column's own buffers, in the order that IPC gives them. */
function buffersOf(data: Data): (ArrayBufferView | undefined)[] {
  const layout = layoutOf(data.type);
  if (layout === 'null') return [];
  const buffers = [layout === 'union' ? data.typeIds : data.nullBitmap, data.valueOffsets, data.values];
  return [...buffers.filter((buffer, i) => i === 0 || buffer), ...(data.variadicBuffers ?? [])];
}

function flatten(columns: readonly Data[]): Data[] {
  return columns.flatMap((data) => [data, ...flatten(data.children)]);
}

/** Some rows, as columns that `store` has copied out of the arena. */
export interface Block {
  readonly rows: number;
  readonly columns: readonly Data[];
}

/** The bytes of a block's message. */
export function messageBytes({ columns }: Block): number {
  const nodes = flatten(columns);
  const buffers = nodes.flatMap(buffersOf);
  const metadata = HEADER.byteLength + 8 + 16 * (nodes.length + buffers.length);
  return buffers.reduce((total, buffer) => total + padded(buffer?.byteLength ?? 0), PREFIX_WORDS * 4 + metadata);
}

/** Writes a block's message at byte `start` of `out`, which is cleared, and gives its end. */
export function writeMessage(out: Uint8Array, start: number, { rows, columns }: Block): number {
  const nodes = flatten(columns);
  const buffers = nodes.flatMap(buffersOf);
  const buffersAt = HEADER.length + 4 * nodes.length + 1;
  const words = new Int32Array(out.buffer, start + PREFIX_WORDS * 4, buffersAt + 1 + 4 * buffers.length);
  new Int32Array(out.buffer, start, PREFIX_WORDS).set([-1, words.byteLength]);
  words.set(HEADER);
  words[NODES_OFFSET] = (HEADER.length - 1 - NODES_OFFSET) * 4;
  words[BUFFERS_OFFSET] = (buffersAt - BUFFERS_OFFSET) * 4;
  words[ROWS] = rows;
  words[HEADER.length - 1] = nodes.length;
  words[buffersAt] = buffers.length;
  for (const [i, { length, nullCount }] of nodes.entries()) words.set([length, 0, nullCount], HEADER.length + 4 * i);
  const body = words.byteOffset + words.byteLength;
  let end = 0;
  for (const [i, buffer] of buffers.entries()) {
    words.set([end, 0, buffer?.byteLength ?? 0], buffersAt + 1 + 4 * i);
    if (buffer) out.set(new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.byteLength), body + end);
    end += padded(buffer?.byteLength ?? 0);
  }
  words[BODY_LENGTH] = end;
  return body + end;
}

/** A column with no rows, but with the type, the dictionaries and the kinds of buffer of `data`. */
export function outlineOf(data: Data): Data {
  const none = <T extends ArrayBufferView>(buffer: T | undefined): T | undefined =>
    buffer && new (buffer.constructor as new () => T)();
  const buffers = [data.valueOffsets, data.values, data.nullBitmap, data.typeIds].map(
    none,
  ) as unknown as Data['buffers'];
  return new Data(
    data.type,
    0,
    0,
    0,
    buffers,
    data.children.map(outlineOf),
    data.dictionary,
    data.variadicBuffers?.map(none) as Uint8Array[],
  );
}

/** Reads the message at byte `start`, whose columns are like `outline`, and gives its end. They share `bytes`. */
export function readMessage(bytes: Uint8Array, start: number, outline: readonly Data[]): [block: Block, end: number] {
  const base = bytes.byteOffset + start + PREFIX_WORDS * 4;
  const words = new Int32Array(bytes.buffer, base, new Int32Array(bytes.buffer, base - 4, 1)[0] / 4);
  const body = base + words.byteLength;
  let node = HEADER.length;
  let place = node + 4 * words[node - 1] + 2;
  const next = <T extends ArrayBufferView>(like: T): T => {
    const ArrayType = like.constructor as Uint8ArrayConstructor;
    place += 4;
    return new ArrayType(
      bytes.buffer,
      body + words[place - 4],
      words[place - 2] / ArrayType.BYTES_PER_ELEMENT,
    ) as ArrayBufferView as T;
  };
  const read = (like: Data): Data => {
    const [length, nullCount] = [words[node], words[node + 2]];
    node += 4;
    const layout = layoutOf(like.type);
    if (layout === 'null') return new Data(like.type, 0, length, length);
    const first = next(layout === 'union' ? like.typeIds : new Uint8Array(0));
    const buffers = [
      like.valueOffsets && next(like.valueOffsets),
      like.values && next(like.values),
      ...(layout === 'union' ? [undefined, first] : [first]),
    ];
    const variadic = like.variadicBuffers?.map(next);
    return new Data(
      like.type,
      0,
      length,
      nullCount,
      buffers as unknown as Data['buffers'],
      like.children.map(read),
      like.dictionary,
      variadic,
    );
  };
  return [{ rows: words[ROWS], columns: outline.map(read) }, body - bytes.byteOffset + words[BODY_LENGTH]];
}
