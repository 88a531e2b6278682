import { fail, show } from './errors.js';
import type { Budget } from './limits.js';

/** Refuses what cannot be looped over. `what` starts the sentence. */
export function checkIterable(what: string, source: unknown): void {
  if (typeof source !== 'object' || source === null || !(Symbol.asyncIterator in source || Symbol.iterator in source)) {
    fail('INVALID_ARGUMENT', `${what} must be an iterable or an async iterable, not ${show(source)}.`);
  }
}

/** Loops over `source` with every wait capped by the budget. A failure, or leaving early, cancels the source. */
export async function* pull<T>(
  source: Iterable<T> | AsyncIterable<T>,
  budget: Budget,
  idleTimeout?: number,
): AsyncGenerator<T, void> {
  const iterator = Symbol.asyncIterator in source ? source[Symbol.asyncIterator]() : source[Symbol.iterator]();
  let state: 'waiting' | 'idle' | 'done' = 'idle';
  try {
    for (;;) {
      budget.check();
      state = 'waiting';
      const next = await budget.wait(iterator.next(), idleTimeout);
      state = next.done ? 'done' : 'idle';
      if (next.done) return;
      yield next.value;
    }
  } finally {
    if (state !== 'done') {
      const cancelled = Promise.resolve(iterator.return?.()).catch(() => {});
      // A stalled source answers `return` only after the `next` that it is stuck in.
      if (state === 'idle') await budget.wait(cancelled, idleTimeout).catch(() => {});
    }
  }
}
