import type { Threads } from './threads.js';

/** workerd has no threads. */
export function findThreads(): Threads | undefined {
  return undefined;
}
