import { Deadline } from 'arrow-join';
import { sendTable } from 'arrow-join/ipc';

/** `count` blocks of `rows` consecutive numbers. */
export function numbered(count, rows) {
  return Array.from({ length: count }, (_, block) => ({
    n: Int32Array.from({ length: rows }, (_, row) => block * rows + row),
  }));
}

/** The messages that sendTable makes of `blocks`, one a chunk. */
export async function messagesOf(blocks, options) {
  const messages = [];
  for await (const message of sendTable(blocks.values(), options)) messages.push(message);
  return messages;
}

/** A stream that gives only what the test pushes, and notes a cancel. */
export function scripted() {
  const script = { cancelled: false };
  script.stream = new ReadableStream({
    start(controller) {
      script.push = (...chunks) => {
        for (const chunk of chunks) controller.enqueue(chunk);
      };
      script.close = () => controller.close();
      script.error = (error) => controller.error(error);
    },
    cancel() {
      script.cancelled = true;
    },
  });
  return script;
}

/** Lets everything that is ready run. */
export const settle = () => new Promise((resolve) => setImmediate(resolve));

/** Wraps a test so that timers and `performance.now` follow a clock that only `advance` moves. */
export function withClock(body) {
  return async () => {
    const real = { setTimeout, clearTimeout, performance };
    const timers = new Set();
    let now = 0;
    Object.assign(globalThis, {
      performance: { now: () => now },
      setTimeout(callback, delay) {
        const timer = { callback, at: now + delay };
        timers.add(timer);
        return timer;
      },
      clearTimeout: (timer) => timers.delete(timer),
    });
    const clock = {
      timers,
      deadline: (ms) => new Deadline(ms, { now: () => now }),
      /** Moves the clock without firing timers, as a long computation does. */
      spend(ms) {
        now += ms;
      },
      async advance(ms) {
        await settle();
        now += ms;
        for (const timer of [...timers]) if (timer.at <= now && timers.delete(timer)) timer.callback();
        await settle();
      },
    };
    try {
      await body(clock);
    } finally {
      Object.assign(globalThis, real);
    }
  };
}

/** A promise's state, which can be looked at without waiting. */
export function watch(promise) {
  const outcome = { state: 'pending' };
  promise.then(
    () => Object.assign(outcome, { state: 'done' }),
    (error) => Object.assign(outcome, { state: error.code ?? error }),
  );
  return outcome;
}
