import { Dictionary, Int32, Utf8 } from 'apache-arrow';
import { toRows, toTable } from 'arrow-join';
import { readCsv, writeCsv } from 'arrow-join/csv';
import { csvParseRows } from 'd3-dsv';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode, throwsCode } from '../../support/errors.js';
import { cutUp, seeded } from '../../support/tables.js';

const written = (source, options) => new Response(writeCsv(source, options)).text();

test('a null is an empty cell, and text is quoted only where it must be', async () => {
  const text = [null, '', 'a b', 'a,b', 'a;b', 'say "hi"', 'x\ny', ' x'];
  assert.is(
    await written({ 'n,': text.map((_, i) => i), text }),
    '"n,",text\n0,\n1,""\n2,a b\n3,"a,b"\n4,"a;b"\n5,"say ""hi"""\n6,"x\ny"\n7," x"\n',
  );
  assert.is(await written([{ a: 1.5, b: 'x:y' }], { delimiter: ':' }), 'a:b\n1.5:"x:y"\n');
});

test('formulas are escaped in cells and names, and numbers are not', async () => {
  const cells = ['=1+1', '+A1', '-2+3', '@SUM(A1)', '\t=1', ' =1'];
  const table = { '=name': [...cells, '+441632960000', '-1.5', '-'], n: new Float64Array(9).fill(-1e-7) };
  const firsts = async (options) => csvParseRows(await written(table, options)).map(([cell]) => cell);
  assert.equal(await firsts(), ["'=name", ...cells.map((cell) => `'${cell}`), '+441632960000', '-1.5', '-']);
  assert.equal(await firsts({ escapeFormulas: false }), ['=name', ...table['=name']]);
  assert.is(csvParseRows(await written(table))[1][1], '-1e-7');
});

test('dictionaries, bytes, decimals and nested values are written as toRows gives them', async () => {
  const row = { d: '=x', b: Uint8Array.of(251, 255), m: '-1.50', l: [1, null], s: { a: 'x' }, none: null };
  const table = toTable([row, {}], { types: { d: new Dictionary(new Utf8(), new Int32()), m: 'decimal(5,2)' } });
  assert.equal(csvParseRows(await written(table)).slice(1), [
    ["'=x", "'+/8=", '-1.50', '[1,null]', '{"a":"x"}', ''],
    ['', '', '', '', '', ''],
  ]);
});

test('what is written reads back the same', async () => {
  const next = seeded(3);
  const pieces = ['a', 'é😀', '"', ',', ';', '\t', '|', '\n', '\r', ' ', '\ufeff', '=', '0'];
  const makers = {
    int64: () => BigInt.asIntN(64, BigInt(next(2 ** 32)) << BigInt(next(40))),
    float64: () => ((next(2 ** 32) - 2 ** 31) / 7) * 10 ** -next(30),
    text: () => Array.from({ length: next(5) }, () => pieces[next(pieces.length)]).join(''),
    bool: () => next(2) === 1,
    date: () => new Date((next(200_000) - 100_000) * 86_400_000),
    timestamp: () => new Date(next(2 ** 32) * 1001),
    'decimal(20,3)': () => `${next(2 ** 32) - 2 ** 31}.${next(1000)}`,
    uuid: () => `123e4567-e89b-12d3-a456-${`${next(2 ** 32)}`.padStart(12, '0')}`,
  };
  const types = Object.fromEntries(Object.keys(makers).map((type) => [type, type]));
  for (let round = 0; round < 20; round++) {
    const rows = Array.from({ length: 20 + next(100) }, (_, id) => ({
      id,
      ...Object.fromEntries(Object.entries(makers).map(([name, make]) => [name, next(6) ? make() : null])),
    }));
    const table = toTable(rows, { types });
    const stream = writeCsv(cutUp(table, next), { delimiter: ',;\t|'[round % 4], escapeFormulas: false });
    const given = round % 3 ? { 'decimal(20,3)': 'decimal(20,3)', uuid: 'uuid' } : types;
    assert.equal(toRows(await readCsv(stream, { types: given })), toRows(table), `round ${round}`);
  }
});

test('a stream has one header, is read only as fast as the output, and is closed on cancel', async () => {
  const state = { given: 0, closed: false };
  async function* tables(count) {
    try {
      while (state.given < count) yield [{ id: state.given++ }];
    } finally {
      state.closed = true;
    }
  }
  assert.is(await written(tables(3)), 'id\n0\n1\n2\n');
  Object.assign(state, { given: 0, closed: false });
  const reader = writeCsv(tables(Infinity)).getReader();
  await reader.read();
  await reader.cancel();
  assert.equal(state, { given: 1, closed: true });
});

test('a table with no rows is its header, and one with no columns is nothing', async () => {
  assert.is(await written({ a: [], b: [] }), 'a,b\n');
  assert.is(await written([]), '');
});

test('limits and bad options', async () => {
  const drain = (...args) => writeCsv(...args).pipeTo(new WritableStream());
  await rejectsCode(drain({ a: [1, 2] }, { maxRows: 1 }), 'LIMIT_EXCEEDED');
  await rejectsCode(drain({ a: [1, 2] }, { timeout: 0 }), 'TIMEOUT_EXCEEDED');
  throwsCode(() => writeCsv([], { delimiter: '\n' }), 'INVALID_ARGUMENT', /delimiter/);
  await drain({ a: new Int32Array(300_000) }, { maxMemory: 2 ** 21 });
});

test.run();
