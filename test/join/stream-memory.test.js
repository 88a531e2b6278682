// A stream holds its right side and one batch, however long it runs.
import * as arrow from 'apache-arrow';
import { collect, Deadline, JoinIndex, joinStream, MemoryTable, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../support/errors.js';
import { rowNumbers } from '../support/reference.js';
import { seeded, tableOf, valuesOf } from '../support/tables.js';

const MIB = 2 ** 20;
const dictionaryOf = (type) => new arrow.Dictionary(type, new arrow.Int32());

function* repeat(count, batchAt) {
  for (let i = 0; i < count; i++) yield batchAt(i);
}

/** Takes a stream's output and drops it. Gives the stream's stats. */
async function drain(source, right, options) {
  let stats;
  for await (const _ of joinStream(source, right, { ...options, onStats: (given) => (stats = given) }));
  return stats;
}

const long = (n) => `a key that is too long to pack, ${n}`;
/** The key columns of each layout, as their types and their values for a number. */
const LAYOUTS = {
  'dense integers': [[new arrow.Int32(), (n) => n]],
  'sparse integers': [[new arrow.Int64(), (n) => BigInt(n) << 40n]],
  floats: [[new arrow.Float64(), (n) => n / 4]],
  'short text': [[new arrow.Utf8(), String]],
  'long text': [[new arrow.Utf8(), long]],
  views: [[new arrow.Utf8View(), long]],
  'a dictionary': [[dictionaryOf(new arrow.Utf8()), String]],
  'a dictionary of views': [[dictionaryOf(new arrow.Utf8View()), long]],
  'a dictionary of large text': [[dictionaryOf(new arrow.LargeUtf8()), long]],
  'two small integers': [
    [new arrow.Int8(), (n) => n % 5],
    [new arrow.Int16(), (n) => n],
  ],
  'a wide record': [
    [new arrow.Float64(), (n) => n],
    [new arrow.Utf8(), long],
    [dictionaryOf(new arrow.Utf8()), String],
  ],
};

for (const [name, layout] of Object.entries(LAYOUTS)) {
  test(`with keys of ${name}, every kind of stream holds after 1,000 batches what it held after 10`, async () => {
    const next = seeded(name.length);
    const on = layout.map((_, i) => `k${i}`);
    const draw = (payload) => {
      const numbers = Array.from({ length: 20 }, () => (next(8) === 0 ? null : next(30)));
      const keys = layout.map(([type, keyOf], i) => [on[i], [type, numbers.map((n) => (n === null ? n : keyOf(n)))]]);
      return tableOf({ ...Object.fromEntries(keys), [payload]: [dictionaryOf(new arrow.Utf8()), numbers.map(String)] });
    };
    const batches = [draw('l'), draw('l'), draw('l')];
    for (const how of ['inner', 'left', 'right', 'full', 'semi', 'anti']) {
      const right = next(2) ? draw('r') : new JoinIndex(draw('r'), { on });
      const options = { on, how, nullsEqual: next(2) === 0 };
      // Each dictionary comes twice in a row, so that it is both reused and replaced.
      const run = (count) =>
        drain(
          repeat(count, (i) => batches[(i >> 1) % batches.length]),
          right,
          options,
        );
      const [few, many] = [await run(10), await run(1000)];
      assert.is(many.leftRows, 20_000);
      assert.is(many.peakMemory, few.peakMemory, how);
    }
  });
}

test('a right or full stream runs on and on in 1 MiB', async () => {
  const batch = toTable({ k: rowNumbers(1000) });
  for (const [how, rows] of Object.entries({ right: 1000, full: 1_000_000 })) {
    const stats = await drain(
      repeat(1000, () => batch),
      [{ k: 1 }],
      { on: 'k', how, maxMemory: MIB },
    );
    assert.is(stats.outputRows, rows);
  }
});

test('a large dictionary that all the batches share is read once', async () => {
  const words = Array.from({ length: 100_000 }, (_, i) => `word ${i}`);
  const dictionary = arrow.vectorFromArray(words, new arrow.Utf8());
  const [entries] = dictionary.data;
  const { values } = entries;
  let reads = 0;
  Object.defineProperty(entries, 'values', { get: () => ++reads && values });
  const type = dictionaryOf(new arrow.Utf8());
  const batchAt = (i) =>
    new arrow.RecordBatch({ k: arrow.makeData({ type, dictionary, data: rowNumbers(10).map((row) => row + i * 10) }) });
  const readsOf = async (count) => {
    const batches = [...repeat(count, batchAt)];
    reads = 0;
    const stats = await drain(batches, { k: ['word 5', 'word 7'] }, { on: 'k', how: 'left', maxMemory: 64 * MIB });
    assert.is(stats.outputRows, count * 10);
    return reads;
  };
  assert.is(await readsOf(1000), await readsOf(2));
});

test('a stalled ReadableStream is cancelled at the deadline', async () => {
  const calls = [
    (source, limits) => collect(joinStream(source, [{ k: 1 }], { on: 'k', ...limits })),
    (source, limits) => collect(source, limits),
  ];
  for (const call of calls) {
    const cancels = [];
    const source = new ReadableStream({ cancel: (reason) => void cancels.push(reason) });
    // The time is nearly up once the call has started to read.
    const deadline = new Deadline(1000, { now: () => (source.locked ? 999 : 0) });
    await rejectsCode(call(source, { deadline }), 'TIMEOUT_EXCEEDED');
    assert.is(cancels.length, 1);
  }
});

test('an abort is seen while a source yields only empty items', async () => {
  const empty = toTable({ k: new Int32Array() });
  const calls = [
    (signal) =>
      collect(
        joinStream(
          repeat(1e7, () => []),
          [{ k: 1 }],
          { on: 'k', signal },
        ),
      ),
    (signal) =>
      collect(
        repeat(1e6, () => empty),
        { signal },
      ),
  ];
  for (const call of calls) {
    const controller = new AbortController();
    setImmediate(() => controller.abort('why'));
    assert.is(await call(controller.signal).catch((reason) => reason), 'why');
  }
});

test('a null in a field that began as non-nullable never passes under that schema', async () => {
  const batchOf = (values, nullable) => {
    const [data] = arrow.vectorFromArray(values, new arrow.Int32()).data;
    const fields = ['k', 'v'].map((name) => new arrow.Field(name, data.type, nullable));
    const struct = arrow.makeData({ type: new arrow.Struct(fields), length: values.length, children: [data, data] });
    return new arrow.RecordBatch(new arrow.Schema(fields), struct);
  };
  const batches = [batchOf([1], false), batchOf([null], true)];
  await rejectsCode(drain(batches, [{ k: 1 }], { on: 'k', how: 'left' }), 'SCHEMA_MISMATCH', /non-nullable/);
  const stored = new MemoryTable();
  for (const batch of batches) stored.append(batch);
  for (const table of [await collect(batches), stored.snapshot()]) {
    assert.equal([valuesOf(table, 'v'), table.schema.fields[1].nullable], [[1, null], true]);
  }
});

test.run();
