import { readFileSync } from 'node:fs';
import { ArrowJoinError, toRows, toTable } from 'arrow-join';
import { openDataset } from 'arrow-join/parquet';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../support/errors.js';
import { samplePaths } from '../support/samples.js';
import { seeded } from '../support/tables.js';
import {
  alpFile,
  column,
  editFooter,
  firstChunks,
  fromArrow,
  idFile,
  named,
  range,
  read,
  withFooter,
} from './support/files.js';

const GOOD = idFile(range(100));
const MARK = Buffer.from('PAR1');

for (const [what, bytes, pattern] of [
  ['an empty file', new Uint8Array(0), /not Parquet/],
  ['a CSV file', Buffer.from('id,name\n1,one\n'), /not Parquet/],
  ['a file cut short', GOOD.subarray(0, GOOD.length - 20), /cut short/],
  ['a file without its start', GOOD.subarray(200), /out of range/],
  ['an encrypted footer', Buffer.concat([GOOD.subarray(0, -4), Buffer.from('PARE')]), /encrypted/],
  ['encrypted columns', editFooter(GOOD, (footer) => Object.assign(footer, { field_8: { field_1: {} } })), /encrypted/],
  ['a footer longer than its file', Buffer.concat([MARK, Buffer.from([255, 255, 255, 127]), MARK]), /longer than/],
  ['lists that claim 30 million items each', withFooter(MARK, Buffer.from(`19${'f98087a70e'.repeat(12)}`, 'hex')), /./],
  ['a number that never ends', withFooter(MARK, Buffer.alloc(1 << 20, 0xff).fill(0x16, 0, 1)), /never ends/],
  ['an unknown codec', editFooter(GOOD, (footer) => Object.assign(firstChunks(footer)[0], { field_4: 3 })), /LZO/],
]) {
  test(`${what} is BAD_DATA that names the file`, async () => {
    const error = await rejectsCode(read([GOOD, named('bad.parquet', bytes)]), 'BAD_DATA', pattern);
    assert.match(error.message, 'bad.parquet');
  });
}

test('a count of rows past maxMemory is refused before they are allocated', async () => {
  const huge = editFooter(GOOD, (footer) => {
    footer.field_4[0].field_3 = 2_000_000_000n;
    firstChunks(footer)[0].field_5 = 2_000_000_000n;
  });
  await rejectsCode(read(named('huge', huge)), 'LIMIT_EXCEEDED', /huge needs at least 8000000\d+ bytes/);
});

test('a page that expands past maxMemory is refused before it is decompressed', async () => {
  const file = fromArrow(toTable({ id: ['a'.repeat(2 ** 22)] }), (builder, { Compression, EnabledStatistics }) =>
    builder.setCompression(Compression.ZSTD).setStatisticsEnabled(EnabledStatistics.None),
  );
  await rejectsCode(read(file, { maxMemory: 2 ** 20 }), 'LIMIT_EXCEEDED', /Decoding/);
  assert.is(column(await read(file))[0].length, 2 ** 22);
});

test('a footer past maxMemory is refused before it is fetched', async () => {
  const file = idFile([1], { kvMetadata: [{ key: 'note', value: 'n'.repeat(300_000) }] });
  const asked = [];
  const source = { ...named('wide', file), read: async (start, end) => asked.push(start) && file.subarray(start, end) };
  await rejectsCode(openDataset(source, { maxMemory: 100_000 }), 'LIMIT_EXCEEDED', /footer of wide/);
  assert.is(asked.length, 1);
});

test('bytes changed at random give rows or an ArrowJoinError', async () => {
  const next = seeded(11);
  const rows = range(60).map((i) => ({
    id: BigInt(i),
    text: i % 7 ? `t${i % 9}` : null,
    list: range(i % 3),
    on: i % 2 === 0,
  }));
  const files = [
    ...['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'ZSTD', 'LZ4', 'BROTLI'].flatMap((codec) =>
      ['V1', 'V2'].map((version) =>
        fromArrow(toTable(rows), (builder, { Compression, WriterVersion }) =>
          builder
            .setCompression(Compression[codec])
            .setWriterVersion(WriterVersion[version])
            .setDictionaryEnabled(version === 'V1'),
        ),
      ),
    ),
    alpFile(),
    ...samplePaths('parquet')
      .map((path) => readFileSync(path))
      .filter((bytes) => bytes.length < 8000),
  ];
  const outcomes = new Set();
  for (let round = 0; round < Number(process.env.FUZZ_ROUNDS ?? 3000); round++) {
    const bytes = Uint8Array.from(files[round % files.length]);
    for (let n = next(3); n >= 0; n--) bytes[next(bytes.length)] = [0, 255, 127, next(256), next(16)][next(5)];
    try {
      const dataset = await openDataset(bytes);
      const where = round % 3 === 0 && dataset.schema.names.includes('id') ? { id: { gt: 3 } } : undefined;
      toRows(await dataset.read({ where, maxMemory: 2 ** 24 }));
      outcomes.add('rows');
    } catch (error) {
      assert.instance(error, ArrowJoinError, `round ${round}: ${error.stack}`);
      outcomes.add(error.code);
    }
  }
  assert.ok(outcomes.has('rows') && outcomes.has('BAD_DATA'));
});

test.run();
