import { ArrowJoinError, fail, show } from '../../base/errors.js';

/** Where Arrow IPC bytes can come from. */
export type BytesLike =
  ReadableStream<Uint8Array> | AsyncIterable<Uint8Array> | Response | Request | Blob | Uint8Array | ArrayBuffer;

/** A source that has been opened. `return` cancels it, once, even while a read is waiting, and never waits itself. */
export interface Opened<T> extends AsyncIterable<T> {
  next(): Promise<IteratorResult<T>>;
  return(): Promise<IteratorResult<T>>;
}

type Stream<T> = ReadableStream<T> | AsyncIterable<T> | Iterable<T>;

function isWebStream<T>(source: Stream<T>): source is ReadableStream<T> {
  return typeof (source as ReadableStream).getReader === 'function';
}

/** Whether `source` gives its items over time. */
export function isStream(source: unknown): source is ReadableStream<unknown> | AsyncIterable<unknown> {
  return typeof source === 'object' && source !== null && (Symbol.asyncIterator in source || isWebStream(source as []));
}

/** How to read a source's next item, and how to cancel it. */
function handlesOf<T>(source: Stream<T>): [read: () => unknown, cancel: (waiting: boolean) => unknown] {
  if (isWebStream(source)) {
    if (source.locked) fail('INVALID_ARGUMENT', 'The stream is locked: something else is reading it, or has read it.');
    // Unlike the stream's iterator, its reader can cancel a read that has stalled.
    const reader = source.getReader();
    return [() => reader.read(), () => reader.cancel()];
  }
  const iterator = Symbol.asyncIterator in source ? source[Symbol.asyncIterator]() : source[Symbol.iterator]();
  const cancel = (waiting: boolean): unknown => {
    // A Node stream's iterator ends only after the read that it is stuck in.
    if (waiting) (source as { destroy?: () => void }).destroy?.();
    return iterator.return?.();
  };
  return [() => iterator.next(), cancel];
}

/** Starts on a source. `explain` may replace an error that it throws. */
export function open<T>(source: Stream<T>, explain = (error: unknown): unknown => error): Opened<T> {
  const [read, cancel] = handlesOf(source);
  let state: 'idle' | 'waiting' | 'ended' = 'idle';
  const opened: Opened<T> = {
    [Symbol.asyncIterator]: () => opened,
    async next() {
      if (state === 'ended') return { done: true, value: undefined };
      state = 'waiting';
      try {
        const result = (await read()) as IteratorResult<T>;
        if (state === 'waiting') state = result.done ? 'ended' : 'idle';
        return result;
      } catch (error) {
        state = 'ended';
        throw explain(error);
      }
    },
    async return() {
      const before = state;
      state = 'ended';
      if (before !== 'ended') (async () => cancel(before === 'waiting'))().catch(() => {});
      return { done: true, value: undefined };
    },
  };
  return opened;
}

/** `value` as bytes, if it is bytes. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return value instanceof ArrayBuffer ? new Uint8Array(value) : undefined;
}

function explainBrokenBody(error: unknown): unknown {
  if (error instanceof ArrowJoinError) return error;
  const message = `The Arrow IPC stream is cut short: reading the body failed (${(error as Error)?.message ?? error}).`;
  return new ArrowJoinError('BAD_DATA', message, { cause: error });
}

/** Starts on the chunks of anything but plain bytes. */
export function openChunks(source: BytesLike): Opened<unknown> {
  if (isStream(source)) return open(source);
  const { body, bodyUsed, stream } = (source ?? {}) as Partial<Response & Blob>;
  if (bodyUsed) fail('INVALID_ARGUMENT', 'The body has already been read.');
  if (bodyUsed === false) return open(body ?? [], explainBrokenBody);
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
