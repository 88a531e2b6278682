import { ArrowJoinError, fail, show } from '../../base/errors.js';
import type { AnyIterable } from '../../base/pull.js';

/** Where Arrow IPC bytes can come from. */
export type BytesLike =
  ReadableStream<Uint8Array> | AsyncIterable<Uint8Array> | Response | Request | Blob | Uint8Array | ArrayBuffer;

/** Anything that can be pulled from. */
export type Stream<T> = ReadableStream<T> | AnyIterable<T>;

/** Whether `source` gives its items over time. */
export function isStream(source: unknown): source is ReadableStream<unknown> | AsyncIterable<unknown> {
  if (typeof source !== 'object' || source === null) return false;
  return Symbol.asyncIterator in source || typeof (source as ReadableStream).getReader === 'function';
}

/** `source`, unless something else is reading it. */
export function open<T>(source: Stream<T>): Stream<T> {
  if ((source as ReadableStream).locked === true) {
    fail('INVALID_ARGUMENT', 'The stream is locked: something else is reading it, or has read it.');
  }
  return source;
}

/** `value` as bytes, if it is bytes. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return value instanceof ArrayBuffer ? new Uint8Array(value) : undefined;
}

/** What to throw when reading `source` has thrown `error`. A stream's or an iterable's own error is passed on. */
export function explainFailure(source: BytesLike, error: unknown): unknown {
  if (error instanceof ArrowJoinError || !('bodyUsed' in source)) return error;
  const message = `The Arrow IPC stream is cut short: reading the body failed (${(error as Error)?.message ?? error}).`;
  return new ArrowJoinError('BAD_DATA', message, { cause: error });
}

/**
 * The chunks of a Node stream, which is destroyed only if a read has stalled. Destroying a server's request closes its
 * connection, so that no reply can be sent; its own iterator ends it without doing so.
 */
function nodeChunks(stream: AsyncIterable<unknown> & { destroy?(): void }): AsyncIterable<unknown> {
  const iterator = stream[Symbol.asyncIterator]();
  let waiting = false;
  const chunks: AsyncIterator<unknown> = {
    async next() {
      waiting = true;
      const result = await iterator.next();
      waiting = false;
      return result;
    },
    async return() {
      if (waiting) stream.destroy?.();
      return (await iterator.return?.()) ?? { done: true, value: undefined };
    },
  };
  return { [Symbol.asyncIterator]: () => chunks };
}

/** The chunks of anything but plain bytes. */
export function chunksOf(source: BytesLike): Stream<unknown> {
  if (isStream(source)) return 'getReader' in source ? open(source) : nodeChunks(source);
  const { body, bodyUsed, stream } = (source ?? {}) as Partial<Response & Blob>;
  if (bodyUsed) fail('INVALID_ARGUMENT', 'The body has already been read.');
  if (bodyUsed === false) return open(body ?? []);
  if (typeof stream === 'function') return open((source as Blob).stream());
  return fail(
    'INVALID_ARGUMENT',
    `The source must be a stream of bytes, a Response, a Request, a Blob or a Uint8Array, not ${show(source)}.`,
  );
}

/** Names a source's bytes, to start a sentence. */
export function originOf(source: BytesLike): string | undefined {
  const { ok, status } = (source ?? {}) as Partial<Response>;
  return ok === false ? `The response, whose status is ${status},` : undefined;
}
