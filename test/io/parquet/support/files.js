// Parquet files for tests, from two writers that owe nothing to the code under test.
import * as arrow from 'apache-arrow';
import { toRows } from 'arrow-join';
import { openDataset } from 'arrow-join/parquet';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { ByteWriter, parquetWriteBuffer } from 'hyparquet-writer';
import { serializeTCompactProtocol } from 'hyparquet-writer/src/thrift.js';
import wasm from 'parquet-wasm/node';

/** A file from `{ name: [type, values, columnOptions?] }`, by hyparquet-writer. */
export function parquet(columns, options) {
  const columnData = Object.entries(columns).map(([name, [type, data, more]]) => ({ name, type, data, ...more }));
  return new Uint8Array(parquetWriteBuffer({ columnData, ...options }));
}

/** A file with one Int32 column, "id". */
export const idFile = (ids, options) => parquet({ id: ['INT32', ids] }, options);

/** A file from an Arrow table, by the Rust writer. `configure` takes and returns its builder of properties. */
export function fromArrow(table, configure = (builder) => builder) {
  const properties = configure(new wasm.WriterPropertiesBuilder(), wasm).build();
  return wasm.writeParquet(wasm.Table.fromIPCStream(arrow.tableToIPC(table, 'stream')), properties);
}

/** A file as the Rust reader sees it. */
export function independentRead(bytes) {
  return arrow.tableFromIPC(wasm.readParquet(bytes).intoIPCStream());
}

/** A copy of a file whose footer `edit` has changed. It gets the Thrift structure, with fields by number. */
export function editFooter(bytes, edit) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const start = bytes.length - 8 - view.getUint32(bytes.length - 8, true);
  const footer = deserializeTCompactProtocol({ view, offset: start });
  edit(footer);
  const writer = new ByteWriter();
  serializeTCompactProtocol(writer, footer);
  return withFooter(bytes.subarray(0, start), new Uint8Array(writer.getBuffer()));
}

/** A file of the doubles 1.5, 1.6, 1.7 and 2.5 in the ALP encoding. No writer here has it, so a plain page is rewritten. */
export function alpFile() {
  const bytes = parquet(
    { id: ['DOUBLE', [1, 2, 3, 4], { nullable: false, encoding: 'PLAIN' }] },
    { codec: 'UNCOMPRESSED' },
  );
  const reader = { view: new DataView(bytes.buffer), offset: 4 };
  const header = deserializeTCompactProtocol(reader);
  header.field_8.field_4 = 10;
  const writer = new ByteWriter();
  serializeTCompactProtocol(writer, header);
  bytes.set(new Uint8Array(writer.getBuffer()), 4);
  // Four values in one vector; tenths, counted from 15, at 16 bits each.
  const page = ['00000a04000000', '04000000', '01000000', '0f00000000000000', '10', '0000010002000a00'];
  bytes.set(Buffer.from(page.join(''), 'hex'), reader.offset);
  return bytes;
}

/** A file of `data` and then `footer`, whatever they hold. */
export function withFooter(data, footer) {
  return new Uint8Array(Buffer.concat([data, footer, plain(Uint32Array, footer.length), Buffer.from('PAR1')]));
}

/** The metadata of the first column in each row group of a footer. */
export const firstChunks = (footer) => footer.field_4.map((group) => group.field_1[0].field_3);

/** One number in the plain encoding. */
export const plain = (TypedArray, value) => new Uint8Array(TypedArray.of(value).buffer);

/** Bytes as a source with a name. */
export const named = (name, bytes) => ({
  name,
  byteLength: bytes.length,
  read: async (start, end) => bytes.subarray(start, end),
});

export const range = (length, from = 0) => Array.from({ length }, (_, i) => from + i);

/** Opens and reads sources. */
export const read = async (sources, options, openOptions) => (await openDataset(sources, openOptions)).read(options);

/** One column of a table, as plain values. */
export const column = (table, name = 'id') => toRows(table).map((row) => row[name]);

/** Reads a dataset, and returns the table with the scan's stats. */
export async function readWithStats(dataset, options) {
  let stats;
  const table = await dataset.read({ ...options, onStats: (value) => (stats = value) });
  return { table, ...stats };
}
