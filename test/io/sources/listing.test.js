import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listR2, listS3, openDataset } from 'arrow-join/parquet';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { scratchFolder } from '../../package/project.js';
import { rejectsCode } from '../../support/errors.js';
import { column, idFile, read } from '../parquet/support/files.js';

const DATA = ['000000_0', 'README.parquet', 'license/a.parquet', 'notes.md/b.parq', 'notice_1', 'z.snappy.parquet'];
const DOCUMENTS = [
  'README',
  'README.md',
  'LICENSE',
  'LICENSE-APACHE',
  'Licence.TXT',
  'license/NOTICE',
  'CITATION.cff',
  'dataset_info.json',
  'Thumbs.db',
  'desktop.ini',
];
const KEYS = [...DOCUMENTS, ...DATA];

function folderOf(files) {
  const folder = scratchFolder();
  for (const [name, contents] of files) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  return folder;
}

test("a folder's documents are passed over, and its data is kept whatever its name", async () => {
  const folder = folderOf([
    ...DOCUMENTS.map((name) => [name, 'Words.']),
    ...DATA.map((name, i) => [name, idFile([i])]),
  ]);
  assert.equal(column(await read(folder)), [...DATA.keys()]);
  await rejectsCode(openDataset(join(folder, 'README.md')), 'BAD_DATA', /README\.md/);
});

test('rows in another format are not passed over in silence', () =>
  rejectsCode(
    openDataset(
      folderOf([
        ['a.parquet', idFile([1])],
        ['b.csv', 'id\n2\n'],
      ]),
    ),
    'BAD_DATA',
    /b\.csv/,
  ));

test('listings pass over the same names', async () => {
  const objects = KEYS.map((key) => ({ key, size: 9, etag: 'e' }));
  const bucket = { head() {}, get() {}, list: async () => ({ objects, truncated: false }) };
  assert.equal(
    (await listR2(bucket)).map(({ name }) => name),
    DATA,
  );
  const contents = KEYS.map((key) => `<Contents><Key>${key}</Key><Size>9</Size></Contents>`).join('');
  const fetch = async () => new Response(`<ListBucketResult>${contents}</ListBucketResult>`);
  const listed = await listS3('https://example.test', { fetch });
  assert.equal(
    listed.map(({ name }) => name),
    DATA.map((key) => `https://example.test/${key}`),
  );
});

test.run();
