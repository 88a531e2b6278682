// Reads and writes the kinds of file that the page knows.
import { tableToIPC } from 'apache-arrow';
import { readCsv, writeCsv } from 'arrow-join/csv';
import { receiveTable } from 'arrow-join/ipc';
import { openDataset, writeParquet } from 'arrow-join/parquet';
import { readJson } from './json.js';

/** The kind of a file, from its first bytes and, for text, its name. */
export async function kindOf(file) {
  const start = String.fromCharCode(...new Uint8Array(await file.slice(0, 256).arrayBuffer()));
  if (start.startsWith('PAR1') && !/\.[ct]sv$/i.test(file.name)) return 'Parquet';
  if (start.startsWith('ARROW1') || start.startsWith('\xff\xff\xff\xff')) return 'Arrow';
  if (start.startsWith('PK\x03\x04') || start.startsWith('\xd0\xcf\x11\xe0')) return 'a workbook';
  if (/\.(json|jsonl|ndjson)$/i.test(file.name) || /^(\xef\xbb\xbf)?\s*(\[\s*)?\{/.test(start)) return 'JSON';
  return 'CSV';
}

const READERS = {
  CSV: readCsv,
  JSON: readJson,
  Parquet: async (file, { signal }) => (await openDataset(file, { signal })).read({ signal }),
  Arrow: (file, { signal }) => receiveTable(file, { signal }),
  'a workbook': () => Promise.reject(new Error('Save the sheet as CSV, or unzip the file, and choose that.')),
};

/** A file of that kind as a table. `options` has a `signal`, and perhaps an `encoding` for text. */
export async function readTable(file, kind, options) {
  const table = await READERS[kind](file, options);
  if (table.numCols === 0) throw new Error('It has no columns.');
  return table;
}

/** A table as a Blob, in the format that `extension` names. */
export async function writeTable(table, extension, signal) {
  if (extension === 'arrow') return new Blob([tableToIPC(table, 'file')]);
  const stream = (extension === 'csv' ? writeCsv : writeParquet)(table, { signal });
  const parts = [];
  await stream.pipeTo(new WritableStream({ write: (part) => void parts.push(part) }));
  // Without a byte-order mark, Excel takes UTF-8 for its own code page.
  return new Blob(extension === 'csv' ? ['\ufeff', ...parts] : parts);
}
