import * as arrow from 'apache-arrow';
import { MemoryTable } from 'arrow-join';
import { appendAll } from '../baseline/append.js';
import { figure, measure, ratio } from '../support/measure.js';
import { seeded } from '../support/random.js';

const SMALL_ROWS = 10;
/** Distinct small blocks, which are then repeated. */
const POOL_BLOCKS = 1000;
/** Table.concat for each block is quadratic, so it gets this share of the blocks. */
const CONCAT_SHARE = 1 / 100;
const PLAIN = 'Plain JavaScript, with no checks';

const TYPES = { id: new arrow.Int32(), amount: new arrow.Float64(), name: new arrow.Utf8() };

/** An id, an amount with some nulls, and a name of 4 to 19 bytes. */
function makeBlock(rows, next) {
  const valueOffsets = new Int32Array(rows + 1);
  for (let row = 0; row < rows; row++) valueOffsets[row + 1] = valueOffsets[row] + 4 + next(16);
  const fill = (ArrayType, length, make) => new ArrayType(length).map(make);
  const columns = {
    id: { data: fill(Int32Array, rows, () => next(1e9)) },
    amount: {
      data: fill(Float64Array, rows, () => next(1e6)),
      nullBitmap: fill(Uint8Array, Math.ceil(rows / 8), () => ~(1 << next(8))),
    },
    name: { valueOffsets, data: fill(Uint8Array, valueOffsets[rows], () => 97 + next(26)) },
  };
  const entries = Object.entries(columns).map(([name, buffers]) => [
    name,
    arrow.makeData({ type: TYPES[name], length: rows, ...buffers }),
  ]);
  return new arrow.RecordBatch(Object.fromEntries(entries));
}

/** A hash of every value, in order, from Arrow columns in batches. */
function digestOf(batches) {
  let hash = 0;
  const mix = (value) => {
    hash = (Math.imul(hash, 31) + value) | 0;
  };
  for (const [id, amount, name] of batches) {
    for (let row = 0; row < id.length; row++) {
      mix(id.values[row]);
      mix(amount.getValid(row) ? amount.values[row] : -1);
      for (let at = name.valueOffsets[row]; at < name.valueOffsets[row + 1]; at++) mix(name.values[at]);
    }
  }
  return hash;
}

const digest = ({ batches }) => digestOf(batches.map(({ data }) => data.children));

const asData = ({ length, values, offsets, validity }, i) =>
  arrow.makeData({ type: Object.values(TYPES)[i], length, data: values, valueOffsets: offsets, nullBitmap: validity });

function appendEach(blocks) {
  const table = new MemoryTable();
  for (const block of blocks) table.append(block);
  return table.snapshot();
}

function writeAll(blocks) {
  const table = new MemoryTable();
  const writer = table.writer();
  for (const block of blocks) writer.append(block);
  writer.commit();
  return table.snapshot();
}

function concatEach(blocks) {
  let table = new arrow.Table(blocks[0]);
  for (let i = 1; i < blocks.length; i++) table = table.concat(new arrow.Table(blocks[i]));
  return table;
}

const baselineOf = (blocks) => ({ run: () => appendAll(blocks), digest: (columns) => digestOf([columns.map(asData)]) });

async function smallBlocks(scale) {
  const next = seeded(1);
  const pool = Array.from({ length: POOL_BLOCKS }, () => makeBlock(SMALL_ROWS, next));
  const blocksOf = (count) => Array.from({ length: Math.ceil(count) }, (_, i) => pool[i % POOL_BLOCKS]);
  const counts = [10_000 * scale, 100_000 * scale];
  const ways = {
    'MemoryTable, one writer': [1, (blocks) => ({ run: () => writeAll(blocks), digest })],
    'MemoryTable, a commit for each block': [1, (blocks) => ({ run: () => appendEach(blocks), digest })],
    [PLAIN]: [1, baselineOf],
    '`Table.concat` for each block': [CONCAT_SHARE, (blocks) => ({ run: () => concatEach(blocks), digest })],
  };
  const contenders = {};
  for (const [name, [share, prepare]] of Object.entries(ways)) {
    for (const count of counts) {
      const blocks = blocksOf(count * share);
      const contender = prepare(blocks);
      // The sizes differ, so each result is compared with its own input.
      const matches = (result) => contender.digest(result) === digest({ batches: blocks });
      contenders[`${name} ${count}`] = { run: contender.run, digest: (result) => matches(result) || name };
    }
  }
  const ms = await measure(contenders);
  return {
    title: 'Appending small blocks',
    note: `Blocks of ${SMALL_ROWS} rows and three columns. Ten times the blocks should cost at most 12x, and a block at most 2x what it does in plain JavaScript.`,
    columns: [
      'Method',
      'Blocks',
      'ms',
      'Ten times the blocks, ms',
      'Growth',
      'µs a block, at the larger size',
      'Against plain JavaScript',
    ],
    rows: Object.entries(ways).map(([name, [share]]) => {
      const [few, many] = counts.map((count) => ms[`${name} ${count}`]);
      const each = (many * 1000) / (counts[1] * share);
      const times = [figure(few), figure(many), ratio(many / few), figure(each)];
      return [name, figure(counts[0] * share), ...times, ratio(many / share / ms[`${PLAIN} ${counts[1]}`])];
    }),
  };
}

/** Each buffer copied into a new one, and nothing else. */
function copyEach(blocks) {
  return blocks.map(({ data }) =>
    data.children.map(({ length, values, valueOffsets, nullBitmap }) => ({
      length,
      values: values.slice(),
      offsets: valueOffsets?.slice(),
      validity: nullBitmap.slice(),
    })),
  );
}

async function largeBlocks(scale) {
  const rows = [];
  for (const [count, size] of [
    [40, 100_000],
    [4, 1_000_000],
  ]) {
    const next = seeded(2);
    const blocks = Array.from({ length: count }, () => makeBlock(Math.ceil(size * scale), next));
    const ms = await measure({
      table: { run: () => appendEach(blocks), digest },
      copy: { run: () => copyEach(blocks), digest: (copies) => digestOf(copies.map((columns) => columns.map(asData))) },
      baseline: baselineOf(blocks),
    });
    const times = [ms.table, ms.copy, ms.baseline].map(figure);
    rows.push([`${count} x ${figure(blocks[0].numRows)} rows`, ...times, ratio(ms.table / ms.copy)]);
  }
  return {
    title: 'Appending large blocks',
    note: 'The same three columns. An append should cost at most 2x a plain copy of its bytes.',
    columns: ['Blocks', 'MemoryTable, ms', 'Plain copy, ms', 'Plain JavaScript append, ms', 'MemoryTable / copy'],
    rows,
  };
}

export default async function memory({ scale, only }) {
  const sections = [];
  for (const [name, run] of Object.entries({ 'small blocks': smallBlocks, 'large blocks': largeBlocks })) {
    if (!only || name.includes(only)) sections.push(await run(scale));
  }
  return sections;
}
