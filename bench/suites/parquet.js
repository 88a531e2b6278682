// Opening many remote files, skipping by a join's keys, and decoding.
import { ok } from 'node:assert';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { tableFromIPC } from 'apache-arrow';
import { collect, join, toRows } from 'arrow-join';
import { FooterCache, openDataset } from 'arrow-join/parquet';
import { parquetMetadata, parquetRead } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { parquetWriteBuffer } from 'hyparquet-writer';
import wasm from 'parquet-wasm/node';
import { figure, measure, ratio } from '../support/measure.js';
import { seeded } from '../support/random.js';

const FILES = 684;
const LATENCY_MS = 50;
const CONCURRENCIES = [4, 8, 16, 32, 64, 128];
const SORTED_FILES = 100;
const ROWS_A_FILE = 40_000;
const GROUPS_A_FILE = 4;

/** A file whose ids run from `first`, with a payload that doesn't compress. */
function sortedFile(first, rows, rowGroupSize) {
  const next = seeded(first);
  const columnData = [
    { name: 'id', type: 'INT32', data: Int32Array.from({ length: rows }, (_, i) => first + i) },
    { name: 'amount', type: 'DOUBLE', data: Float64Array.from({ length: rows }, () => next(2 ** 32) / 7) },
  ];
  return new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize }));
}

/** Answers a range from the end of `file`, at any path, after a delay. It has a thread of its own, as a host would. */
const SLOW_HOST = `
const { parentPort, workerData: { file, latency } } = require('node:worker_threads');
const server = require('node:http').createServer((request, response) => {
  const start = Math.max(0, file.length - Number(request.headers.range.split('-')[1]));
  const headers = { etag: '"1"', 'content-range': 'bytes ' + start + '-' + (file.length - 1) + '/' + file.length };
  setTimeout(() => response.writeHead(206, headers).end(file.subarray(start)), latency);
});
server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));`;

async function footers(scale) {
  const count = Math.ceil(FILES * scale);
  // Larger than the first read, so that each request brings all of that.
  const host = new Worker(SLOW_HOST, {
    eval: true,
    execArgv: [],
    workerData: { file: sortedFile(0, 10_000, 2500), latency: LATENCY_MS },
  });
  try {
    const [port] = await once(host, 'message');
    const urls = Array.from({ length: count }, (_, i) => `http://127.0.0.1:${port}/part-${i}.parquet`);
    const expected = (await openDataset(urls)).files;
    // The serial open is all waiting, and too long to repeat.
    const start = performance.now();
    const serial = await openDataset(urls, { concurrency: 1 });
    const serialMs = performance.now() - start;
    ok(JSON.stringify(serial.files) === JSON.stringify(expected));
    const cache = new FooterCache();
    const contenders = Object.fromEntries([
      ...CONCURRENCIES.map((concurrency) => [`${concurrency} at once`, () => openDataset(urls, { concurrency })]),
      ['warm cache', () => openDataset(urls, { cache })],
    ]);
    const times = await measure(contenders, { digest: (dataset) => dataset.files, rounds: 3 });
    return {
      title: `Opening ${count} Parquet files at ${LATENCY_MS} ms a request`,
      note: 'The default is 32 at once. The serial open is run once.',
      columns: ['Footers', 'ms', 'Against serial'],
      rows: Object.entries({ '1 at once': serialMs, ...times }).map(([name, ms]) => [
        name,
        figure(ms),
        ratio(serialMs / ms),
      ]),
    };
  } finally {
    await host.terminate();
  }
}

async function skipping(scale) {
  const groupRows = Math.ceil((ROWS_A_FILE * scale) / GROUPS_A_FILE);
  const rows = groupRows * GROUPS_A_FILE;
  const files = Array.from({ length: SORTED_FILES }, (_, i) => sortedFile(i * rows, rows, groupRows));
  const dataset = await openDataset(files);
  // At both ends and in the middle, so that their least and greatest would rule out nothing.
  const keys = { id: [5, Math.floor(dataset.numRows / 2), dataset.numRows - 5] };
  const stats = {};
  const times = await measure(
    {
      'Dataset.join': () =>
        collect(dataset.join(keys, { on: 'id', onScanStats: (each) => (stats['Dataset.join'] = each) })),
      'read, then join': async () =>
        join(await dataset.read({ onStats: (each) => (stats['read, then join'] = each) }), keys, { on: 'id' }),
    },
    { digest: toRows },
  );
  return {
    title: `Joining three keys with ${SORTED_FILES} sorted files (${dataset.numRows.toLocaleString('en-US')} rows)`,
    columns: ['Method', 'Row groups read', 'Data bytes read', 'Share of all', 'ms'],
    rows: Object.entries(stats).map(([name, { rowGroups, rowGroupsSkipped, bytes }]) => [
      name,
      rowGroups - rowGroupsSkipped,
      bytes.toLocaleString('en-US'),
      `${figure((100 * bytes) / stats['read, then join'].bytes)}%`,
      figure(times[name]),
    ]),
  };
}

/** A hash of every value in order, with a timestamp as its milliseconds. */
function digestOf(columns) {
  return columns.map((values) => {
    let hash = 0;
    for (const value of values) {
      const number = typeof value === 'string' ? Number.parseInt(value, 36) : Number(value);
      hash = (Math.imul(hash, 31) + (number | 0)) | 0;
    }
    return hash;
  });
}

async function flights(scale) {
  let bytes = new Uint8Array(readFileSync(new URL('../data/flights-3m.parquet', import.meta.resolve('vega-datasets'))));
  if (scale < 1) {
    const zstd = new wasm.WriterPropertiesBuilder().setCompression(wasm.Compression.ZSTD).build();
    bytes = wasm.writeParquet(wasm.readParquet(bytes, { limit: Math.ceil(3e6 * scale) }), zstd).slice();
  }
  const { schema, num_rows: rows } = parquetMetadata(bytes.buffer);
  const arrowDigest = (table) => digestOf(table.schema.fields.map((_, i) => table.getChildAt(i)));
  const times = await measure({
    'arrow-join, to Arrow': { run: async () => (await openDataset(bytes)).read(), digest: arrowDigest },
    // In large batches, where its default is 1,024 rows.
    'parquet-wasm, to Arrow': {
      run: () => tableFromIPC(wasm.readParquet(bytes, { batchSize: 2 ** 16 }).intoIPCStream()),
      digest: arrowDigest,
    },
    // By column, which spares it the making of rows.
    'hyparquet, to JavaScript values': {
      async run() {
        const chunks = [];
        await parquetRead({ file: bytes.buffer, compressors, onChunk: (chunk) => chunks.push(chunk) });
        return chunks.sort((a, b) => a.rowStart - b.rowStart);
      },
      digest: (chunks) =>
        digestOf(
          schema
            .slice(1)
            .map(({ name }) =>
              chunks.filter((chunk) => chunk.columnName === name).flatMap((chunk) => [...chunk.columnData]),
            ),
        ),
    },
  });
  return {
    title: `Reading flights-3m.parquet from memory (${rows.toLocaleString('en-US')} rows)`,
    columns: ['Reader', 'ms', "Against arrow-join's time"],
    rows: Object.entries(times).map(([name, ms]) => [name, figure(ms), ratio(ms / times['arrow-join, to Arrow'])]),
  };
}

export default async function suite({ scale, only = '' }) {
  const sections = [];
  for (const [name, workload] of Object.entries({ footers, skipping, flights })) {
    if (name.includes(only)) sections.push(await workload(scale));
  }
  return sections;
}
