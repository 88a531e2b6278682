// What must hold in every runtime. It is copied into a project that has installed the packed package, with
// test/support/reference.js beside it, and uses nothing but the web platform.
import { Int32, Table } from 'apache-arrow';
import {
  collect,
  crossJoin,
  isIn,
  JoinIndex,
  join,
  joinAsOf,
  joinAsync,
  joinIndices,
  joinRange,
  joinRows,
  joinStream,
  MemoryTable,
  RangeRouter,
  RowIndex,
  TabletRouter,
  toRows,
  toTable,
} from 'arrow-join';
import { receiveTable, sendTable } from 'arrow-join/ipc';
import { openDataset } from 'arrow-join/parquet';
import { refuses, same } from './expect.js';
import { FILE_CHECKS } from './file-checks.js';
import { QUERY_CHECKS } from './query-checks.js';
import { KINDS, pairsIn, referencePairs, rowNumbers } from './reference.js';

/** Keys that repeat, with a null now and then. */
const keysOf = (rows, distinct, shape) =>
  Array.from({ length: rows }, (_, row) => (row % 23 === 0 ? null : shape((row * 7919) % distinct)));

/** Two tables with one key column for each of `shapes`, and the pairs that each kind of join must give. */
function sides(...shapes) {
  const on = shapes.map((_, i) => `k${i}`);
  const [left, right] = [
    ['l', 1500, 401],
    ['r', 700, 523],
  ].map(([name, rows, distinct]) => {
    const columns = shapes.map((shape) => keysOf(rows, distinct, shape));
    const table = toTable({ ...Object.fromEntries(on.map((key, i) => [key, columns[i]])), [name]: rowNumbers(rows) });
    return { table, keys: columns[0].map((_, row) => columns.map((column) => column[row])) };
  });
  return { left: left.table, right: right.table, on, pairs: (how) => referencePairs(left.keys, right.keys, { how }) };
}

function everyPlan(shapes, strategies) {
  const { left, right, on, pairs } = sides(...shapes);
  for (const how of KINDS) {
    const expected = pairs(how);
    for (const strategy of strategies) {
      for (const build of ['left', 'right']) {
        let stats;
        const joined = join(left, right, { on, how, strategy, build, onStats: (found) => (stats = found) });
        same(pairsIn(joined), expected, `${how}, ${strategy}, built on the ${build},`);
        same([stats.strategy, stats.build], [strategy, build]);
      }
    }
  }
}

const text = (key) => `é😀 a key longer than its prefix ${key}`;

const CHECKS = {
  integers: () => everyPlan([BigInt], ['direct', 'hash', 'radix']),
  floats: () => everyPlan([(key) => key + 0.5], ['hash', 'radix']),
  text: () => everyPlan([text], ['hash', 'radix']),
  severalKeys: () => everyPlan([(key) => key % 7, text], ['hash', 'radix']),

  async errorsAndLimits() {
    const many = { k: new Int32Array(3000) };
    await refuses('UNKNOWN_COLUMN', () => join(many, many, { on: 'id' }));
    await refuses('INVALID_ARGUMENT', () => join(many, many, { on: 'k', how: 'sideways' }));
    await refuses('TYPE_MISMATCH', () => join(many, { k: ['a'] }, { on: 'k' }));
    await refuses('VALIDATION_FAILED', () => join(many, many, { on: 'k', validate: '1:1' }));
    await refuses('LIMIT_EXCEEDED', () => join(many, many, { on: 'k', maxRows: 10 }));
    await refuses('LIMIT_EXCEEDED', () => join(many, many, { on: 'k', maxMemory: 2 ** 20 }));
    await refuses('TIMEOUT_EXCEEDED', () => join(many, many, { on: 'k', timeout: 0 }));
    await refuses('BAD_DATA', () => openDataset(new Uint8Array(100)));
    const controller = new AbortController();
    const options = { on: 'k', signal: controller.signal, onProgress: () => controller.abort() };
    await refuses('AbortError', () => joinAsync(many, many, options));
    same([...joinIndices({ k: [5, 0] }, { k: [0] }, { on: 'k' }).left], [1]);
  },

  async indexesSetsAndStreams() {
    const { left, right, on, pairs } = sides(text);
    const index = new JoinIndex(right, { on });
    same(pairsIn(join(left, index, { on, how: 'left' })), pairs('left'));
    const batches = [left.slice(0, 600), left.slice(600)];
    same(pairsIn(await collect(joinStream(batches, index, { on, how: 'full' }))), pairs('full'));
    index.dispose();
    same([...isIn({ k: ['a', null, 'c'] }, { k: ['c'] }, { on: 'k' })], [false, null, true]);
  },

  async plainRows() {
    const [left, right] = [keysOf(1500, 401, text), keysOf(700, 523, text)];
    const [leftRows, rightRows] = [left.map((k, l) => ({ k, l })), right.map((k, r) => ({ k, r }))];
    const keys = [left, right].map((side) => side.map((key) => [key]));
    for (const how of KINDS) {
      for (const other of [rightRows, new RowIndex(rightRows, { on: 'k' })]) {
        same(pairsIn(toTable(joinRows(leftRows, other, { on: 'k', how }))), referencePairs(...keys, { how }), how);
      }
    }
    const when = new Date(0);
    same(joinRows([{ k: 1 }], [{ k: 1n, when }], { on: 'k' })[0].when === when, true, 'passing a Date on');
    await refuses('TYPE_MISMATCH', () => joinRows([{ k: 1 }], [{ k: 'a' }], { on: 'k' }));
  },

  asOfRangeAndCrossJoins() {
    const left = { at: keysOf(400, 997, Number), l: rowNumbers(400) };
    const starts = Array.from({ length: 150 }, (_, row) => (row * 37) % 991);
    const right = { start: starts, end: starts.map((start, row) => start + (row % 20)), r: rowNumbers(150) };
    const rightRowsWhere = (at, test) => (at === null ? [] : [...right.r].filter(test));
    const latest = left.at.map(
      (at) => rightRowsWhere(at, (r) => starts[r] <= at).sort((a, b) => starts[b] - starts[a])[0] ?? null,
    );
    same([...joinAsOf(left, right, { leftOn: 'at', rightOn: 'start' }).getChild('r')], latest, 'the as-of join');
    const within = left.at.flatMap((at, l) =>
      rightRowsWhere(at, (r) => starts[r] <= at && at < right.end[r]).map((r) => ({ l, r })),
    );
    same(toRows(joinRange(left, right, { left: 'at', right: ['start', 'end'] }).select(['l', 'r'])), within);
    same(toRows(crossJoin({ a: [1, 2] }, { b: [3, 4] })).flatMap(Object.values), [1, 3, 1, 4, 2, 3, 2, 4]);
  },

  async threads({ threads }) {
    const numbered = (rows, step) => rowNumbers(rows).map((row) => (row * step) % 150_001);
    const left = { k: numbered(200_000, 31), l: rowNumbers(200_000) };
    const right = { k: numbered(100_000, 17), r: rowNumbers(100_000) };
    for (const strategy of ['direct', 'hash', 'radix']) {
      let stats;
      const options = { on: 'k', strategy };
      const joined = await joinAsync(left, right, { ...options, threads: 2, onStats: (found) => (stats = found) });
      const alone = join(left, right, options);
      for (const name of ['l', 'r'])
        same(joined.getChild(name).toArray().join(), alone.getChild(name).toArray().join());
      same(stats.threads, threads, 'the number of threads');
    }
  },

  async memoryTablesAndTransfer() {
    const rows = keysOf(500, 50, text).map((name, id) => ({ id, name, list: [id] }));
    const [source, into] = [new MemoryTable(), new MemoryTable()];
    for (let at = 0; at < rows.length; at += 100) source.append(rows.slice(at, at + 100));
    const received = await receiveTable(new Response(sendTable(source.snapshot(), { blockRows: 64 })), { into });
    same(received instanceof Table, true, "being the program's own kind of Table");
    same([toRows(received), toRows(into.snapshot())], [rows, rows]);
    await refuses('TIMEOUT_EXCEEDED', () => receiveTable(new ReadableStream(), { idleTimeout: 5 }));
  },

  routing() {
    const ranges = new RangeRouter({ types: [new Int32()], boundaries: [[100], [200]] });
    same([...RangeRouter.fromJSON(ranges.toJSON()).route([[5, 100, 199.5, 1e12, null]])], [0, 1, 1, 2, 0]);
    const parts = new TabletRouter({ keys: ['id'], indexes: { base: { ranges } } }).split({ id: [250, 1, 2] });
    same(
      parts.map(({ tablet, rows }) => `${tablet}: ${rows.numRows}`),
      ['0: 2', '2: 1'],
    );
  },

  async parquet({ urls, rows }) {
    const expected = urls.flatMap(() => rows);
    const dataset = await openDataset(urls);
    same(toRows(await dataset.read()), expected);
    same(
      toRows(await collect(dataset.join([{ id: 7 }], { on: 'id' }))),
      urls.map(() => rows[7]),
    );
    const blob = await (await fetch(urls[0])).blob();
    same(toRows(await (await openDataset(blob)).read()), rows);
  },

  async files({ folder, urls, rows }) {
    if (folder) same((await (await openDataset(folder)).read()).numRows, urls.length * rows.length);
    else await refuses('INVALID_ARGUMENT', () => openDataset(new URL('file:///data.parquet')));
  },

  ...FILE_CHECKS,
  ...QUERY_CHECKS,

  async codeGeneration({ strict }) {
    // Shows that the checks above ran under the ban.
    if (strict) await refuses('EvalError', () => new Function(''));
  },
};

/** Runs every check. `setting` says what to expect of this runtime, and where its Parquet files are. */
export async function runSuite(setting) {
  const report = { passed: 0, failures: [] };
  for (const [name, check] of Object.entries(CHECKS)) {
    try {
      await check(setting);
      report.passed++;
    } catch (error) {
      report.failures.push(`${name}: ${error}\n${error.stack}`);
    }
  }
  return report;
}
