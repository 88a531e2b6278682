import { type Allowance, Call, inParallel, OutOfRequests } from '../protocol/call.js';
import type { NamespaceLike } from '../protocol/platform.js';
import type { Journal } from '../storage/journal.js';
import type { StateRecord } from '../storage/state-record.js';
import type { OwnerState } from './state.js';

/** How long the owner waits for one step of a tablet, whatever the caller's deadline. */
export const STEP_PATIENCE_MS = 60_000;

/** What the owner works with in one invocation. */
export interface Turn {
  readonly record: StateRecord<OwnerState>;
  readonly journal: Journal;
  readonly namespace: NamespaceLike;
  readonly allowance: Allowance;
}

/**
 * Runs `job` for every tablet, since one that fails must not keep the others waiting. Then it calls `save` with the
 * tablets that are left, if any are, and throws.
 */
export async function reachAll(
  { allowance }: Turn,
  patience: number,
  names: readonly string[],
  job: (call: Call, name: string) => Promise<unknown>,
  save: (left: Set<string>) => void,
): Promise<void> {
  const call = new Call(undefined, patience, allowance);
  const left = new Set(names);
  const failures: unknown[] = [];
  let exhausted: unknown;
  await inParallel(names, async (name) => {
    try {
      if (exhausted) return;
      await job(call, name);
      left.delete(name);
    } catch (error) {
      if (error instanceof OutOfRequests) exhausted = error;
      else failures.push(error);
    }
  });
  if (left.size === 0) return;
  save(left);
  throw failures[0] ?? exhausted;
}
