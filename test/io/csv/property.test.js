// Random tables, saved in random ways by a plain writer, are read as they were made.
import { collect } from 'arrow-join';
import { readCsv, scanCsv, writeCsv } from 'arrow-join/csv';
import { csvParseRows } from 'd3-dsv';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { seeded } from '../../support/tables.js';
import { bytesOf, describe, inChunks } from './support.js';

const ROUNDS = 150;
const PIECES = [
  'a',
  'é',
  '😀',
  ' ',
  '"',
  ',',
  ';',
  '\t',
  '|',
  '\n',
  '\r\n',
  '0',
  '-',
  '\ufeff',
  'a longer piece of text',
];

const pick = (next, choices) => choices[next(choices.length)];
const instant = (next) => new Date((next(2 ** 32) - 2 ** 31) * 997).toISOString();

/** Each kind of column: its type, a random value as `toRows` gives it, and how a file may spell that. */
const KINDS = [
  { type: 'Int64', make: (next) => next(2_000_001) - 1_000_000 },
  { type: 'Int64', make: (next) => `${2n ** 63n - 1n - BigInt(next(1000))}` },
  {
    type: 'Float64',
    make: (next) => next(20_000) - 10_000 + pick(next, [0.5, 0.25, 0.0625]),
    spell: (value, { mark }) => `${value}`.replace('.', mark),
  },
  { type: 'Bool', make: (next) => next(2) === 0, spell: (value) => `${value}`.toUpperCase() },
  { type: 'Date32<DAY>', make: (next) => instant(next).slice(0, 10) },
  { type: 'Timestamp<MILLISECOND, UTC>', make: instant },
  { type: 'Utf8', make: (next) => `0${next(10_000)}` },
  { type: 'Utf8', make: (next) => `x${Array.from({ length: next(6) }, () => pick(next, PIECES)).join('')}` },
];

/** A table as {@link describe} gives it. No row is wholly null, and the first has every value. */
function randomTable(next) {
  const kinds = Array.from({ length: 2 + next(5) }, () => pick(next, KINDS));
  const rows = Array.from({ length: 1 + next(next(4) ? 20 : 1500) }, (_, row) =>
    kinds.map(({ make }, column) => (row > 0 && column > 0 && next(5) === 0 ? null : make(next))),
  );
  const names = kinds.map((_, column) => `name ${column}`);
  return { kinds, names, rows, fields: kinds.map(({ type }, column) => `${names[column]}: ${type}`) };
}

function save({ kinds, names, rows }, next) {
  const delimiter = pick(next, [',', ';', '\t', '|']);
  const style = { mark: delimiter !== ',' && next(2) ? ',' : '.' };
  const newline = pick(next, ['\n', '\r\n', '\r']);
  const quotesAll = next(3) === 0;
  const quote = (text) =>
    quotesAll || text.includes(delimiter) || /["\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  const cell = (value, column) => (value === null ? '' : quote((kinds[column].spell ?? String)(value, style)));
  const lines = [names.map(quote), ...rows.map((row) => row.map(cell))].map((cells) => cells.join(delimiter));
  if (next(3) === 0) lines.splice(1 + next(lines.length), 0, pick(next, ['', delimiter.repeat(names.length - 1)]));
  if (next(3) === 0) lines.unshift('A title', '');
  return pick(next, ['', '\ufeff']) + lines.join(newline) + pick(next, ['', newline]);
}

test('a table is read the same however it is saved, and wherever its chunks and blocks end', async () => {
  for (let seed = 0; seed < ROUNDS; seed++) {
    const next = seeded(seed);
    const table = randomTable(next);
    const expected = { fields: table.fields, rows: table.rows };
    const bytes = bytesOf(save(table, next));
    const chunks = () => inChunks(bytes, () => 1 + next(500));
    assert.equal(describe(await readCsv(chunks())), expected, `seed ${seed}`);
    // A small maxMemory makes short blocks.
    assert.equal(describe(await collect(scanCsv(chunks(), { maxMemory: 2 ** 19 }))), expected, `seed ${seed}, scanned`);
  }
});

test('what writeCsv writes has the same cells for another reader, and reads back equal', async () => {
  for (let seed = 0; seed < ROUNDS; seed++) {
    const next = seeded(seed);
    const made = randomTable(next);
    const table = await readCsv(bytesOf(save(made, next)));
    const text = await new Response(writeCsv(table)).text();
    const cells = made.rows.map((row) => row.map((value) => `${value ?? ''}`));
    assert.equal(csvParseRows(text), [made.names, ...cells], `seed ${seed}`);
    assert.equal(describe(await readCsv(bytesOf(text))), describe(table), `seed ${seed}`);
  }
});

test('a damaged file is read or refused with its cause, and never traps', async () => {
  for (let seed = 0; seed < ROUNDS * 2; seed++) {
    const next = seeded(seed);
    const characters = [...save(randomTable(next), next).slice(0, 400).toWellFormed()];
    for (let edits = 1 + next(4); edits > 0; edits--) {
      characters.splice(next(characters.length), next(3), pick(next, [...PIECES, '\r']));
    }
    await readCsv(bytesOf(characters.join(''))).then(
      (table) => assert.not.throws(() => describe(table), `seed ${seed}`),
      (error) => assert.match(`${error.code}: ${error.message}`, /^BAD_DATA: (Line \d|.*skipRows)/, `seed ${seed}`),
    );
  }
});

test.run();
