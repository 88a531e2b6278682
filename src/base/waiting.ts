// What an asynchronous call does with its budget: it lets the event loop turn, and waits no longer than its limits allow.

import { nextTurn } from '#platform';
import type { Budget } from './budget.js';
import type { Deadline } from './deadline.js';
import { ArrowJoinError } from './errors.js';

/** A longer delay overflows a timer, which then fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
/** How long an asynchronous call may keep the event loop: half a frame, leaving the other half for the last step. */
const SLICE_MS = 8;
/** About as long, in units of work, for a clock that stands still. */
const SLICE_WORK = 2_000_000;
/** A call that has done less work than this has spent the time waiting for others. It keeps its place for longer. */
const LIGHT_WORK = 100_000;
const LIGHT_SLICE_MS = 100;

/** For each call, the time and the work done when the event loop last turned. */
const slices = new WeakMap<Budget, { start: number; work: number }>();

/** A call's milliseconds left, or Infinity. */
export function timeLeft({ deadlines }: Budget): number {
  return Math.min(...deadlines.map((deadline) => deadline.remaining));
}

/** Whether a call has kept the event loop for a slice of time. */
export function isTurnDue(budget: Budget): boolean {
  const now = performance.now();
  const slice = slices.get(budget);
  if (!slice) slices.set(budget, { start: now, work: 0 });
  const elapsed = now - (slice?.start ?? now);
  const work = budget.work - (slice?.work ?? 0);
  return elapsed >= (work < LIGHT_WORK ? LIGHT_SLICE_MS : SLICE_MS) || (elapsed === 0 && work >= SLICE_WORK);
}

/** Lets the event loop turn if that is due, so that an abort can arrive. Returns undefined if there is no need to wait. */
export function pace(budget: Budget): Promise<void> | undefined {
  if (!isTurnDue(budget)) return undefined;
  return nextTurn().then(() => void slices.set(budget, { start: performance.now(), work: budget.work }));
}

/** Waits for `pending`, but not past the deadline, an abort or `idleTimeout` milliseconds. Leaves no timer behind. */
export function waitFor<T>(budget: Budget, pending: T | PromiseLike<T>, idleTimeout = Infinity): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    let unwatch = (): void => {};
    Promise.resolve(pending).then(
      (value) => {
        unwatch();
        resolve(value);
      },
      (error) => {
        unwatch();
        reject(error);
      },
    );
    budget.check();
    unwatch = watchLimits(budget, reject, idleTimeout);
  });
}

/**
 * Calls `onStop` once, with the error, at the deadline, on an abort or after `idleTimeout` milliseconds.
 * Returns the function that ends the watch.
 */
export function watchLimits(
  { signal, deadlines }: Budget,
  onStop: (error: unknown) => void,
  idleTimeout = Infinity,
): () => void {
  const unwatch = (): void => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', onAbort);
  };
  const stop = (error: unknown): void => {
    unwatch();
    onStop(error);
  };
  const onAbort = (): void => stop(signal?.reason);
  let delay = idleTimeout;
  let first: Deadline | undefined;
  for (const deadline of deadlines) {
    const { remaining } = deadline;
    if (remaining <= delay) [delay, first] = [remaining, deadline];
  }
  const onTime = (): void =>
    stop(
      first?.expired() ??
        new ArrowJoinError('TIMEOUT_EXCEEDED', `The other end was idle for ${idleTimeout} ms, the idleTimeout.`),
    );
  const timer = delay <= MAX_TIMER_MS ? setTimeout(onTime, Math.ceil(delay)) : undefined;
  signal?.addEventListener('abort', onAbort);
  return unwatch;
}
