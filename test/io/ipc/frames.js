// IPC messages made by hand, whose claims need not be true.
import { BodyCompression, BufferRegion, FieldNode, Message, RecordBatch } from 'apache-arrow/ipc/metadata/message';
import { messagesOf, numbered } from './support.js';

export const [LZ4, ZSTD] = [0, 1];
export const [schemaMessage, , endMarker] = await messagesOf(numbered(1, 4));
export const words = (...values) => Buffer.from(Int32Array.from(values).buffer);
const padded = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / 8) * 8);

export function frame(header, bodyLength = 0) {
  const metadata = padded(Message.encode(Message.from(header, bodyLength)));
  return Buffer.concat([words(-1, metadata.length), metadata]);
}

/** A batch of one Int32 column, whose claims need not be true. */
export function batchOf({ rows, values, codec, bodyLength = padded(values).length }) {
  const regions = [new BufferRegion(0, 0), new BufferRegion(0, values.length)];
  const compression = codec === undefined ? null : new BodyCompression(codec);
  const header = new RecordBatch(rows, [new FieldNode(rows, 0)], regions, compression);
  return Buffer.concat([frame(header, bodyLength), padded(values)]);
}

export const streamOf = (batch) => Buffer.concat([schemaMessage, batchOf(batch), endMarker]);
export const claiming = (length, bytes) => Buffer.concat([Buffer.from(BigInt64Array.of(BigInt(length)).buffer), bytes]);
/** A Zstandard frame of one run: `length` bytes, each `byte`. */
export const zstdRun = (length, byte) =>
  Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, length, (length << 3) | 3, 0, 0, byte]);
