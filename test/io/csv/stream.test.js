import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { collect, joinStream, toRows } from 'arrow-join';
import { readCsv, scanCsv } from 'arrow-join/csv';
import { csvParse } from 'd3-dsv';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../../support/errors.js';
import { seeded } from '../../support/tables.js';
import { bytesOf, describe, inChunks } from './support.js';

const AIRPORTS = new URL('../data/airports.csv', import.meta.resolve('vega-datasets'));
/** A block has a character for every 64 bytes of this. */
const SMALL = { maxMemory: 2 ** 17 };
const numbered = (rows) => `id,name\n${Array.from({ length: rows }, (_, id) => `${id},n${id}\n`).join('')}`;

/** A stream that starts with `head` and then repeats `body` for ever. */
function endless(head, body) {
  const state = { pulls: 0, cancelled: false };
  const chunk = bytesOf(body.repeat(2 ** 14));
  state.stream = new ReadableStream({
    pull: (controller) => controller.enqueue(state.pulls++ === 0 ? bytesOf(head) : chunk),
    cancel: () => void Object.assign(state, { cancelled: true }),
  });
  return state;
}

test('every kind of source gives the airports, as another reader does', async () => {
  const bytes = readFileSync(AIRPORTS);
  const expected = csvParse(`${bytes}`, (row) => ({ ...row, latitude: +row.latitude, longitude: +row.longitude }));
  const blob = new Blob([bytes]);
  for (const source of [AIRPORTS, fileURLToPath(AIRPORTS), bytes, blob, new Response(blob), blob.stream()]) {
    assert.equal(toRows(await readCsv(source)), [...expected]);
  }
});

test('chunks and blocks may end anywhere', async () => {
  const next = seeded(7);
  const pieces = ['a', 'é', '€', '😀', '"', ',', '\n', '\r\n', ' ', '\ufeff', '1'];
  for (let round = 0; round < 25; round++) {
    const cell = () => (next(8) ? Array.from({ length: next(6) }, () => pieces[next(pieces.length)]).join('') : null);
    const rows = Array.from({ length: 400 }, (_, id) => [cell(), id, cell()]);
    // One cell is longer than a block.
    rows[next(400)][0] = 'x\n'.repeat(1500);
    const quote = (text) =>
      text === null ? '' : /^[^",\s]+$/.test(text) && next(2) ? text : `"${text.replaceAll('"', '""')}"`;
    const lines = rows.map(([a, id, b]) => `${quote(a)},${id},${quote(b)}${next(2) ? '\n' : '\r\n'}`);
    const chunks = inChunks(bytesOf(`\ufeffa,id,b\n${lines.join('')}`), () => 1 + next(round < 2 ? 3 : 300));
    const options = { maxMemory: SMALL.maxMemory + 64 * next(200) };
    const table = await (round % 2 ? readCsv(chunks, options) : collect(scanCsv(chunks, options)));
    assert.ok(table.batches.length > 2);
    assert.equal(describe(table).rows, rows, `round ${round}`);
  }
});

test('readCsv looks at every row, and scanCsv names a later misfit', async () => {
  for (const [cell, type] of [
    ['007', 'Utf8'],
    ['1.5', 'Float64'],
  ]) {
    const bytes = bytesOf(`${numbered(1000)}\n${cell},last\n`);
    assert.is(`${(await readCsv(bytes, SMALL)).schema.fields[0].type}`, type);
    await rejectsCode(collect(scanCsv(bytes, SMALL)), 'TYPE_MISMATCH', /^Line 1003 .*"id".*types/);
    const table = await collect(scanCsv(bytes, { ...SMALL, types: { id: 'text' } }));
    assert.is(table.getChild('id').get(1000), cell);
  }
});

test('a later cell is never dropped or rounded to fit what the first block showed', async () => {
  for (const [head, early, late] of [
    ['a,b', '2024-01-01 00:00:00', '2024-01-01 00:00:00.0001'],
    ['a,b', '0.5', '9007199254740993'],
    ['a,b', '13/01/2024', '01/13/2024'],
    ['a,b', '13/01/2024', '13/01/2024 10:00'],
    ['a,b', '0.5', '"1,234"'],
    ['a,', '', 'x'],
  ]) {
    const bytes = bytesOf(`${head}\n${`1,${early}\n`.repeat(1000)}1,${late}\n`);
    await rejectsCode(collect(scanCsv(bytes, SMALL)), 'TYPE_MISMATCH', /^Line 1002 /);
  }
  const sparse = await collect(scanCsv(bytesOf(`a,b\n${'1,\n'.repeat(1000)}1,5\n`), SMALL));
  assert.is(sparse.getChild('b').get(1000), '5');
});

test('scanCsv holds one block of a file that readCsv cannot hold, and feeds joinStream', async () => {
  const bytes = bytesOf(numbered(30_000));
  await rejectsCode(readCsv(bytes, SMALL), 'LIMIT_EXCEEDED', /maxMemory/);
  const joined = await collect(joinStream(scanCsv(bytes, SMALL), [{ id: 29_999n }], { on: 'id' }));
  assert.equal(toRows(joined), [{ id: 29_999, name: 'n29999' }]);
});

test('leaving a scan, a failure and each limit cancel the source', async () => {
  const left = endless('a,b\n', '1,2\n');
  for await (const _ of scanCsv(left.stream)) break;
  assert.ok(left.cancelled && left.pulls < 12);
  for (const [head, options, code, pattern] of [
    ['a,b\n1\n', {}, 'BAD_DATA', /^Line 2/],
    ['a,b\n', { maxRows: 100_000 }, 'LIMIT_EXCEEDED', /maxRows/],
    ['a,b\n', { timeout: 50 }, 'TIMEOUT_EXCEEDED'],
    ['a,b\n1,2\n3,"', {}, 'LIMIT_EXCEEDED', /line 3 .*never closed/],
  ]) {
    const source = endless(head, '1,2\n');
    await rejectsCode(readCsv(source.stream, options), code, pattern);
    assert.ok(source.cancelled || source.pulls <= 1);
  }
  const aborted = readCsv(new ReadableStream(), { signal: AbortSignal.abort() });
  assert.is(await aborted.catch(({ name }) => name), 'AbortError');
});

test('too many columns are refused', () =>
  rejectsCode(readCsv(bytesOf('a,'.repeat(20_000))), 'LIMIT_EXCEEDED', /columns/));

test.run();
