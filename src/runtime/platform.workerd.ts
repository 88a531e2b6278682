// workerd, where an isolate has 128 MB for all its requests.

/** The default of `maxMemory`. */
export const DEFAULT_MAX_MEMORY: number = 64 * 2 ** 20;

/** The largest idle arena that is kept. */
export const KEPT_ARENA_BYTES: number = 16 * 2 ** 20;

/** A larger idle arena is dropped at once. */
export function holdWeakly(): undefined {
  return undefined;
}

/** Lets the event loop turn. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, 0));
}
