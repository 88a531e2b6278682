import { MemoryTable } from 'arrow-join';
import { receiveTable, sendTable } from 'arrow-join/ipc';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../../support/errors.js';
import { messagesOf, numbered, scripted, settle, watch, withClock } from './support.js';

const blocks = numbered(10, 4);
const messages = await messagesOf(blocks, { blockRows: 4 });

/** Asserts that `outcome` is a timeout after exactly `ms` more, with the source cancelled and no timer left. */
async function endsIn(clock, ms, outcome, source) {
  await clock.advance(ms - 1);
  assert.equal([outcome.state, source.cancelled], ['pending', false]);
  await clock.advance(1);
  assert.equal([outcome.state, source.cancelled, clock.timers.size], ['TIMEOUT_EXCEEDED', true, 0]);
}

const LIMITS = {
  timeout: () => ({ timeout: 100, idleTimeout: 500 }),
  deadline: (clock) => ({ deadline: clock.deadline(100), timeout: 500 }),
  idleTimeout: () => ({ idleTimeout: 100, timeout: 500 }),
};

for (const [name, limits] of Object.entries(LIMITS)) {
  test(
    `${name} ends a receiver whose sender stalls`,
    withClock(async (clock) => {
      const [source, into] = [scripted(), new MemoryTable()];
      source.push(...messages.slice(0, 3), messages[3].subarray(0, 20));
      await endsIn(clock, 100, watch(receiveTable(source.stream, { into, ...limits(clock) })), source);
      assert.equal([into.numRows, into.snapshot().numCols], [0, 0]);
    }),
  );

  test(
    `${name} ends a sender whose source stalls`,
    withClock(async (clock) => {
      const source = scripted();
      source.push(blocks[0]);
      await endsIn(clock, 100, watch(sendTable(source.stream, limits(clock)).getReader().read()), source);
    }),
  );

  for (const reads of [0, 2]) {
    test(
      `${name} ends a sender whose reader stops after ${reads} reads`,
      withClock(async (clock) => {
        const source = scripted();
        source.push(...blocks);
        const reader = sendTable(source.stream, { blockRows: 4, ...limits(clock) }).getReader();
        for (let i = 0; i < reads; i++) await reader.read();
        await endsIn(clock, 100, watch(reader.closed), source);
      }),
    );
  }
}

test(
  'a sender that drips bytes cannot outlast the deadline',
  withClock(async (clock) => {
    const source = scripted();
    const outcome = watch(receiveTable(source.stream, { timeout: 100, idleTimeout: 30 }));
    for (let i = 0; i < 4; i++) {
      await clock.advance(20);
      source.push(messages[0].subarray(i, i + 1));
    }
    await endsIn(clock, 20, outcome, source);
  }),
);

test(
  'the deadline is checked at each block, even when nothing waits',
  withClock(async (clock) => {
    let taken = 0;
    async function* slow() {
      for (const message of messages) {
        clock.spend(30);
        taken++;
        yield message;
      }
    }
    await rejectsCode(receiveTable(slow(), { timeout: 100 }), 'TIMEOUT_EXCEEDED');
    assert.equal([taken, clock.timers.size], [4, 0]);
    await rejectsCode(receiveTable(Buffer.concat(messages), { timeout: 0 }), 'TIMEOUT_EXCEEDED');
    await rejectsCode(receiveTable(sendTable(blocks[0], { timeout: 0 })), 'TIMEOUT_EXCEEDED');
  }),
);

test(
  'an iterator that never answers is given up on',
  withClock(async (clock) => {
    const source = { cancelled: false };
    const never = () => new Promise(() => {});
    source[Symbol.asyncIterator] = () => ({
      next: never,
      return() {
        source.cancelled = true;
        return never();
      },
    });
    await endsIn(clock, 50, watch(receiveTable(source, { timeout: 50 })), source);
  }),
);

test(
  'the rows commit at the end marker, and stats split the time',
  withClock(async (clock) => {
    const [source, into] = [scripted(), new MemoryTable()];
    let stats;
    const onStats = (found) => {
      stats = found;
    };
    const outcome = watch(receiveTable(source.stream, { into, onStats, timeout: 100 }));
    source.push(...messages.slice(0, -1));
    await clock.advance(40);
    assert.is(into.numRows, 0);
    source.push(messages.at(-1));
    await settle();
    assert.equal([outcome.state, into.numRows, clock.timers.size], ['done', 40, 0]);
    assert.equal(stats, { blocks: 10, rows: 40, bytes: Buffer.concat(messages).length, ms: { wait: 40, work: 0 } });
  }),
);

test(
  'a finished or cancelled sender leaves no timer',
  withClock(async (clock) => {
    await receiveTable(sendTable(blocks.values(), { timeout: 100, idleTimeout: 10 }));
    assert.is(clock.timers.size, 0);
    for (const waiting of [false, true]) {
      const source = scripted();
      const reader = sendTable(source.stream, { timeout: 100 }).getReader();
      if (waiting) reader.read();
      await settle();
      await reader.cancel();
      await settle();
      assert.equal([source.cancelled, clock.timers.size], [true, 0]);
    }
  }),
);

test(
  'an abort throws its reason at either end',
  withClock(async (clock) => {
    const starts = [
      (stream, options) => receiveTable(stream, options),
      (stream, options) => sendTable(stream, options).getReader().read(),
    ];
    for (const start of starts) {
      for (const early of [false, true]) {
        const [source, controller] = [scripted(), new AbortController()];
        if (early) controller.abort('stop');
        const outcome = watch(start(source.stream, { signal: controller.signal, timeout: 100 }));
        await settle();
        controller.abort('stop');
        await settle();
        assert.equal([outcome.state, source.cancelled, clock.timers.size], ['stop', true, 0]);
      }
    }
  }),
);

test('a source that is always ready does not hide an abort', async () => {
  const controller = new AbortController();
  setImmediate(() => controller.abort('stop'));
  async function* endless() {
    for (;;) yield new Uint8Array(0);
  }
  assert.is(await receiveTable(endless(), { signal: controller.signal }).catch((error) => error), 'stop');
});

test.run();
