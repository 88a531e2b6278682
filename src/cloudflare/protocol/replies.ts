// How a call's result or error crosses between objects. Only plain data does, so errors travel as values.

import { ArrowJoinError, type ErrorCode } from '../../base/errors.js';

/** A tablet turns a caller away if its layout is stale, or if it wants to write while the owner is changing the tablet. */
export class TurnedAway extends Error {}

/** An object has done what one invocation can, and saved its progress. The same call again takes it further. */
export class Unfinished extends Error {}

/** The marks that Cloudflare puts on an error of a Durable Object. */
interface Marks {
  retryable?: true;
  overloaded?: true;
}

/** The marks that `error` has. */
export function marksOf(error: unknown): Marks {
  const { retryable, overloaded } = (error ?? {}) as Marks;
  return { ...(retryable && { retryable }), ...(overloaded && { overloaded }) };
}

/** The answer to any call. */
export type Reply<T> =
  { value: T } | ({ code: ErrorCode; message: string } & Marks) | { turnedAway: true } | { unfinished: true };

/** Runs the body of a call, and gives its result or its error as a reply. */
export async function answer<T>(body: () => T | Promise<T>): Promise<Reply<T>> {
  try {
    return { value: await body() };
  } catch (error) {
    if (error instanceof TurnedAway) return { turnedAway: true };
    if (error instanceof Unfinished) return { unfinished: true };
    if (error instanceof ArrowJoinError) return { code: error.code, message: error.message, ...marksOf(error) };
    throw error;
  }
}

/** The reverse of {@link answer}. */
export function unwrap<T>(reply: Reply<T>): T {
  if ('value' in reply) return reply.value;
  if ('code' in reply) throw Object.assign(new ArrowJoinError(reply.code, reply.message), marksOf(reply));
  throw 'unfinished' in reply ? new Unfinished() : new TurnedAway();
}
