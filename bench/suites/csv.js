// readCsv beside its own tokeniser, and beside Arquero's and DuckDB-Wasm's readers: bytes in memory in, typed columns out.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { TimestampMillisecond } from 'apache-arrow';
import { cast } from 'arrow-join';
import { readCsv, scanCsv, writeCsv } from 'arrow-join/csv';
import { openDataset } from 'arrow-join/parquet';
import Papa from 'papaparse';
import { HAVE_PEERS, isolated, scaler } from '../support/isolate.js';
import { figure, geometricMean, measure, ratio } from '../support/measure.js';
import { seeded } from '../support/random.js';

const ROUNDS = 5;
/** The tokeniser is given pieces of the size that readCsv gives it, since a whole file at once is slower. */
const PIECE_BYTES = 2 ** 14;

const sample = (name) => new URL(`../../node_modules/vega-datasets/data/${name}`, import.meta.url);
const written = async (table) => new Uint8Array(await new Response(writeCsv(table)).arrayBuffer());

function generated(count, makeRow) {
  const next = seeded(count);
  return written(Array.from({ length: count }, (_, id) => makeRow(id, next)));
}

const WORDS = ['plain', 'Zürich', 'São Paulo', 'with, a comma', 'a "quoted" word', 'some more words'];

/** Each file's bytes, from the function that scales a row count. */
const FILES = {
  airports: () => new Uint8Array(readFileSync(sample('airports.csv'))),
  async flights(rows) {
    const dataset = await openDataset(readFileSync(sample('flights-3m.parquet')));
    const table = (await dataset.read()).slice(0, rows(500_000));
    // Arquero would leave times with microseconds as text.
    return written(cast(table, { date: new TimestampMillisecond() }));
  },
  numbers: (rows) =>
    generated(rows(300_000), (id, next) => ({
      id,
      user: next(1e9),
      quantity: next(50),
      price: next(1e6) / 100,
      latitude: (next(180e6) - 90e6) / 1e6,
      share: next(2 ** 32) / 2 ** 32,
    })),
  'quoted text': (rows) =>
    generated(rows(200_000), (id, next) => ({
      code: `C-${id}`,
      name: `Name ${next(1e6)}`,
      city: WORDS[next(3)],
      note: Array.from({ length: 1 + next(5) }, () => WORDS[next(WORDS.length)]).join(' '),
    })),
};

/** Papa Parse's core, set as readCsv sets it. Its rows of strings are dropped a piece at a time. */
function tokenise(bytes) {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let rest = '';
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
    const text = rest + decoder.decode(bytes.subarray(at, at + PIECE_BYTES), { stream: true });
    const parser = new Papa.Parser({ delimiter: ',', newline: '\n', fastMode: false });
    rest = text.slice(parser.parse(text, 0, true).meta.cursor);
  }
}

/** Every value of every column. The readers give whole numbers and times as different kinds of number. */
function digestColumns(columns) {
  const hash = createHash('sha256');
  const plain = (value) => (value === null || typeof value === 'string' ? value : Number(value));
  for (const column of columns) hash.update(JSON.stringify(Array.from(column, plain)));
  return hash.digest('hex');
}

const digestArrow = (table) => digestColumns(table.schema.names.map((name) => table.getChild(name)));

async function peersFor(bytes) {
  const arquero = await import(createRequire(new URL('../peers/', import.meta.url)).resolve('arquero'));
  const { openDuckDbWasm } = await import('../peers/duckdb.js');
  const connection = await openDuckDbWasm({ 'file.csv': bytes });
  return {
    arquero: {
      run: () => arquero.fromCSV(new TextDecoder().decode(bytes)),
      digest: (table) => digestColumns(table.columnNames().map((name) => table.column(name))),
    },
    duckdb: { run: () => connection.query("FROM read_csv('file.csv')"), digest: digestArrow },
  };
}

/** Times one file. The suite calls this in a new process for each. */
export async function timeFile(name, scale) {
  // Arquero reads a time with no zone as a local one.
  process.env.TZ = 'UTC';
  const bytes = await FILES[name](scaler(scale));
  const table = await readCsv(bytes);
  const drain = async (stream) => {
    for await (const _ of stream);
  };
  const times = await measure(
    {
      read: { run: () => readCsv(bytes), digest: digestArrow },
      scan: () => drain(scanCsv(bytes)),
      tokeniser: () => tokenise(bytes),
      papa: () => Papa.parse(new TextDecoder().decode(bytes), { delimiter: ',', newline: '\n', fastMode: false }),
      write: () => drain(writeCsv(table)),
      ...(HAVE_PEERS && (await peersFor(bytes))),
    },
    { rounds: ROUNDS },
  );
  return { name, rows: table.numRows, megabytes: bytes.length / 1e6, times };
}

export default async function csv({ scale, only }) {
  const names = Object.keys(FILES).filter((name) => !only || name.includes(only));
  const results = names.map((name) => isolated(import.meta.url, 'timeFile', name, scale));
  const ratios = results.map(({ times: { read, tokeniser, papa, arquero, duckdb } }) => [
    tokeniser / read,
    papa / read,
    arquero / read,
    duckdb / read,
  ]);
  const shown = (value) => (Number.isFinite(value) ? ratio(value) : '');
  const means = [0, 1, 2, 3].map((i) => geometricMean(ratios.map((each) => each[i])));
  return [
    {
      title: 'CSV',
      note:
        'From bytes in memory to typed columns, with every type inferred. Above 1x, readCsv is quicker. ' +
        "Papa Parse is readCsv's tokeniser: Papa.parse keeps its rows of strings, and tokenising alone keeps nothing.",
      columns: [
        'File',
        'readCsv, ms',
        'vs tokenising alone',
        'vs Papa.parse',
        'vs Arquero',
        'vs DuckDB-Wasm',
        'scanCsv, ms',
        'writeCsv, ms',
      ],
      rows: [
        ...results.map(({ name, rows, megabytes, times }, i) => [
          `${name}, ${figure(rows)} rows, ${figure(megabytes)} MB`,
          figure(times.read),
          ...ratios[i].map(shown),
          figure(times.scan),
          figure(times.write),
        ]),
        ['Geometric mean', '', ...means.map(shown), '', ''],
      ],
    },
  ];
}
