// Parquet files with changed bytes, or with a well-formed footer that lies.
import { collect, toTable } from 'arrow-join';
import { openDataset } from 'arrow-join/parquet';
import { alpFile, editFooter, fromArrow, parquet, range } from '../../io/parquet/support/files.js';
import { everyType } from '../../memory-table/every-type.js';
import { seeded } from '../../support/tables.js';
import { damageBytes, EXTREMES, LIMITS, pick, readBack } from './outcome.js';

const ROWS = 40;
const whole = everyType(ROWS, seeded(3));
const id = BigInt64Array.from(range(ROWS), BigInt);
const CODECS = ['UNCOMPRESSED', 'SNAPPY', 'UNCOMPRESSED', 'GZIP', 'ZSTD', 'LZ4', 'BROTLI'];
const NAMES = ['flag', 'tiny', 'real', 'money', 'when', 'three', 'text', 'list', 'pair', 'map', 'struct', 'word'];

const files = [['ALP', alpFile()]];
for (const name of NAMES) {
  for (const version of ['V1', 'V2']) {
    const codec = CODECS[files.length % CODECS.length];
    const configure = (builder, { Compression, WriterVersion }) =>
      builder
        .setCompression(Compression[codec])
        .setWriterVersion(WriterVersion[version])
        .setDictionaryEnabled(version === 'V1')
        .setMaxRowGroupSize(25);
    files.push([`${name} in ${codec} ${version}`, fromArrow(toTable({ id, x: whole.getChild(name) }), configure)]);
  }
}
for (const [type, encoding, make] of [
  ['DOUBLE', 'BYTE_STREAM_SPLIT', (row) => row / 3],
  ['INT32', 'DELTA_BINARY_PACKED', (row) => row * row],
  ['STRING', 'DELTA_LENGTH_BYTE_ARRAY', (row) => `t${row}`],
  ['STRING', 'DELTA_BYTE_ARRAY', (row) => `text ${row}`],
]) {
  files.push([encoding, parquet({ x: [type, range(ROWS).map(make), { encoding }] }, { codec: 'UNCOMPRESSED' })]);
}

/** Changes or drops one member of a Thrift structure, at any depth. */
function lie(next, footer) {
  const places = [];
  const visit = (node) => {
    for (const [key, value] of Object.entries(node)) {
      places.push([node, key]);
      if (typeof value === 'object' && !ArrayBuffer.isView(value)) visit(value);
    }
  };
  visit(footer);
  const [node, key] = pick(next, places);
  const value = node[key];
  const number = pick(next, [next(12), Number(value) + next(5) - 2 || 0, pick(next, EXTREMES)]);
  if (typeof value === 'number' && next(8)) node[key] = number | 0;
  else if (typeof value === 'bigint' && next(8)) node[key] = BigInt(number) << (next(6) ? 0n : 24n);
  else if (ArrayBuffer.isView(value) && next(4)) node[key] = damageBytes(next, value).subarray(next(2));
  else if (Array.isArray(node)) node.splice(key, 1, ...(next(2) ? [] : [value, value]));
  else delete node[key];
}

export function parquetCase(next) {
  const [label, original] = pick(next, files);
  const bytes = next(3) ? damageBytes(next, original) : editFooter(original, (footer) => lie(next, footer));
  async function run() {
    const dataset = await openDataset(next(6) ? bytes : [original, bytes], LIMITS);
    const way = dataset.schema.names.includes('id') ? next(4) : 0;
    if (way === 3) readBack(await collect(dataset.join({ id: [3, 30] }, { on: 'id', ...LIMITS }), LIMITS));
    else readBack(await dataset.read({ where: way === 2 ? { id: { gt: 3 } } : undefined, ...LIMITS }));
  }
  return { label, run };
}
