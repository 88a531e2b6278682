import { readFileSync } from 'node:fs';
import { toTable } from 'arrow-join';
import { openDataset } from 'arrow-join/parquet';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { damageBytes, isRefusal, LIMITS, readBack } from '../../abuse/kinds/outcome.js';
import { rejectsCode } from '../../support/errors.js';
import { samplePaths } from '../../support/samples.js';
import { seeded } from '../../support/tables.js';
import { column, editFooter, firstChunks, fromArrow, idFile, named, range, read, withFooter } from './support/files.js';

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

const small = samplePaths('parquet')
  .map((path) => readFileSync(path))
  .filter((bytes) => bytes.length < 8000);

(small.length > 0 ? test : test.skip)(
  "other writers' files with changed bytes give rows or an ArrowJoinError",
  async () => {
    const next = seeded(11);
    for (let round = 0; round < 1500; round++) {
      const bytes = damageBytes(next, small[round % small.length]);
      await read(bytes, LIMITS).then(readBack, (error) =>
        assert.ok(isRefusal(error), `round ${round}: ${error.stack}`),
      );
    }
  },
);

test.run();
