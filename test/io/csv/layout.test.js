import { readCsv } from 'arrow-join/csv';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../../support/errors.js';
import { bytesOf, read } from './support.js';

const CLEAN = 'id,city,price\n1,Zürich,1.5\n2,"Lima, Peru",\n3,Oslo,20\n';
const TABLE = {
  fields: ['id: Int64', 'city: Utf8', 'price: Float64'],
  rows: [
    [1, 'Zürich', 1.5],
    [2, 'Lima, Peru', null],
    [3, 'Oslo', 20],
  ],
};
const separatedBy = (delimiter) => CLEAN.replace(/,(?! )/g, delimiter);

for (const [name, text] of Object.entries({
  'nothing unusual': CLEAN,
  'no last line break': CLEAN.trimEnd(),
  CRLF: CLEAN.replaceAll('\n', '\r\n'),
  CR: CLEAN.replaceAll('\n', '\r'),
  'CR twice before LF': CLEAN.replaceAll('\n', '\r\r\n'),
  'mixed line ends': CLEAN.replace('1.5\n', '1.5\r\n'),
  'a byte-order mark': `\ufeff${CLEAN}`,
  tabs: separatedBy('\t'),
  bars: separatedBy('|'),
  'semicolons and decimal commas': separatedBy(';').replace('1.5', '1,5'),
  'a space after each comma': separatedBy(', '),
  'a space after each comma, but before a quote': separatedBy(', ').replace(', "', ',"'),
  'cells lined up with spaces': separatedBy(', ').replace('Oslo', '  Oslo'),
  'a sep= line': `sep=^\r\n${separatedBy('^')}`,
  'every cell quoted': '"id","city","price"\r\n"1","Zürich","1.5"\r\n"2","Lima, Peru",""\r\n"3","Oslo","20"',
  'spaces around names': CLEAN.replace('id,city,price', ' id ,city\u00a0,"price " '),
  'empty rows': `\n,,\n${CLEAN.replace('3,', '\n , ,\n3,')},,\n\n`,
  'a title': `Prices\n${CLEAN}`,
  'titles with commas': `Prices, by city\nExported,2024-01-01\n\n${CLEAN}`,
  'titles as wide as the table': `Prices,,\n,,\nExported:,2024-01-01,\n${CLEAN}`,
  'a delimiter after every row': CLEAN.replaceAll('\n', ',\n'),
  'a delimiter after every row but the header': CLEAN.replace(/(?<!price)\n/g, ',\n'),
  'a delimiter after the header only': CLEAN.replace('\n', ',\n'),
  'empty columns on both sides': CLEAN.replace(/^.+$/gm, ',$&,,'),
})) {
  test(`a file with ${name} gives the same table`, async () => assert.equal(await read(text), TABLE));
}

test('quotes, line breaks and any characters survive inside cells', async () => {
  const { rows } = await read('a,b\r\n"say ""hi""","x\r\ny"\r\n5" nail,😀\ufeff\r\n"""","é\r"\r\n');
  assert.equal(rows, [
    ['say "hi"', 'x\r\ny'],
    ['5" nail', '😀\ufeff'],
    ['"', 'é\r'],
  ]);
});

test('spaces that start a cell are kept unless the header has them too, and always with a given delimiter', async () => {
  assert.equal((await read('a,b\n1, x\n')).rows, [[1, ' x']]);
  assert.equal((await read('a, b\n1," x"\n2, y\n')).rows.flat(), [1, ' x', 2, 'y']);
  assert.equal((await read('a, b\n1, x\n', { delimiter: ',' })).rows, [[1, ' x']]);
});

test('header, skipRows and columns', async () => {
  const body = CLEAN.slice(CLEAN.indexOf('\n') + 1);
  assert.equal(await read(body, { header: ['id', 'city', 'price'] }), TABLE);
  assert.equal((await read('1,\n2,', { header: false })).fields, ['column_1: Int64', 'column_2: Null']);
  assert.equal(await read(`x,y,z\n"open\n${CLEAN}`, { skipRows: 2 }), TABLE);
  assert.equal(await read('a,b,c\n1,2,3', { columns: ['c', 'a'] }), {
    fields: ['c: Int64', 'a: Int64'],
    rows: [[3, 1]],
  });
  await rejectsCode(read(CLEAN, { columns: ['town'] }), 'UNKNOWN_COLUMN', /"town".*"city"/);
});

test('a column with no name is numbered, and repeated names are kept', async () => {
  assert.equal((await read(',a,a\n0,x,1.5\n')).fields, ['column_1: Int64', 'a: Utf8', 'a: Float64']);
  assert.equal((await read('id,\n1,x\n')).fields, ['id: Int64', 'column_2: Utf8']);
  assert.equal((await read('name,\nAnn,x\nBo,y\n')).rows.length, 2);
});

test('files with one column, no rows or nothing at all', async () => {
  assert.equal(await read('tag\na\nb;c\nd'), { fields: ['tag: Utf8'], rows: [['a'], ['b;c'], ['d']] });
  assert.equal(await read('a;b'), { fields: ['a: Null', 'b: Null'], rows: [] });
  for (const text of ['', '\n\n', '\ufeff', ' ']) assert.equal(await read(text), { fields: [], rows: [] });
});

test('a ragged row names its line, and is never taken for the header', async () => {
  for (const [text, pattern] of [
    ['a,b\n"1\n1",2\n\n3,4,5\n6,7\n', /^Line 5 of the CSV has 3 cells, where 2 are expected/],
    ['a,b,c\r1,2,3\r4,5\r', /^Line 3 .* 2 cells, where 3/],
    ['a,b,c\n1,x,\n2,Smith, John,\n3,y,\n', /^Line 3 /],
    ['a,b\n1,2,3\n4,5,6\n', /^Line 2 .*skipRows/],
    ['a,b\nx,y,z\nu,v,w\n', /^Line 2 /],
    ['a,b,c\nx,y\nu,v\n', /^Line 2 /],
    ['a;b\nx\ny\nz\n', /^Line 2 /],
    ['a,b\nx\ny\nz\n', /^Line 2 /],
    ['name\nSmith, John\nDoe, Jane\n', /^Line 2 .*delimiter/],
    ['price\n1,5\n2,5\n', /^Line 2 /],
    ['Title\n\na,b,c\n1,2,3\n4\n', /^Line 5 /],
  ]) {
    await rejectsCode(read(text), 'BAD_DATA', pattern);
  }
});

test('a title over a header of numbers asks for skipRows', async () => {
  const text = 'Sizes,,\nname,10,20\nx,1,2\n';
  await rejectsCode(read(text), 'BAD_DATA', /"Sizes".*skipRows/);
  assert.equal((await read(text, { skipRows: 1 })).rows, [['x', 1, 2]]);
});

test('a misplaced quote names its line', async () => {
  await rejectsCode(read('a,b\n1,2\n3,"x\n4,5\n'), 'BAD_DATA', /^Line 3 .*never closed/);
  await rejectsCode(read('"a,b\n1,2\n'), 'BAD_DATA', /^Line 1 .*never closed/);
  await rejectsCode(read('a;b\n1;"x"y\n2;"z"\n'), 'BAD_DATA', /^Line 2 .*does not close/);
  await rejectsCode(read('a,b\n1,"x\n2,"y"\n'), 'BAD_DATA', /^Line 2 /);
});

test('another encoding is refused until it is named', async () => {
  for (const [encoding, bytes] of [
    ['windows-1252', Buffer.from(CLEAN, 'latin1')],
    ['utf-16le', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ]) {
    await rejectsCode(readCsv(bytes), 'BAD_DATA', /encoding/);
    assert.equal(await read(bytes, { encoding }), TABLE);
  }
  assert.equal((await read(Buffer.from([0x61, 10, 0x80]), { encoding: 'windows-1252' })).rows, [['€']]);
  await rejectsCode(readCsv(Buffer.from('a,b\n1,2\n', 'utf16le')), 'BAD_DATA', /encoding/);
  await rejectsCode(readCsv(bytesOf('a\né').subarray(0, 3)), 'BAD_DATA', /encoding/);
  await rejectsCode(read(CLEAN, { encoding: 'ansi' }), 'INVALID_ARGUMENT', /"ansi"/);
});

test('bad options are refused', async () => {
  for (const options of [{ delimiter: '"' }, { delimiter: '' }, { header: [] }, { skipRows: -1 }, { sep: ';' }]) {
    await rejectsCode(read(CLEAN, options), 'INVALID_ARGUMENT');
  }
  await rejectsCode(readCsv(CLEAN), 'INVALID_ARGUMENT', /new Blob/);
});

test.run();
