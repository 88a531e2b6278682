import { ArrowJoinError, fail } from '../../base/errors.js';
import type { HttpOptions } from './file.js';
import { type Requests, Transient } from './requests.js';

/** A URL with no query string, where a signature may be. */
export function safeName(url: URL): string {
  return url.origin + url.pathname;
}

/** Refuses a URL that `fetch` would refuse with its password in the message. */
export function checkUrl(url: URL): void {
  if (url.username || url.password) {
    fail('INVALID_ARGUMENT', `The URL of ${safeName(url)} holds a user name or password. Send them in a header.`);
  }
}

/** A connection that failed or dropped. In a browser, a refused CORS preflight looks the same. */
export class Dropped extends Transient {}

/** One attempt's talk with a server about one URL. */
export class Exchange {
  readonly name: string;
  readonly #url: URL;
  readonly #options: HttpOptions;
  readonly #requests: Requests;
  readonly #signal: AbortSignal;

  constructor(url: URL, options: HttpOptions, requests: Requests, signal: AbortSignal) {
    this.name = safeName(url);
    this.#url = url;
    this.#options = options;
    this.#requests = requests;
    this.#signal = signal;
  }

  /** Sends a request. Throws for the statuses that are worth a retry, and returns every other reply. */
  async send(range?: string, method = 'GET'): Promise<Response> {
    const headers = new Headers(this.#options.headers);
    if (range) headers.set('range', `bytes=${range}`);
    const send = this.#options.fetch ?? fetch;
    this.#requests.count++;
    // A browser's cache would serve a replaced file's old ranges, and lets only one request for a URL run at a time.
    const init: RequestInit = { method, headers, signal: this.#signal, cache: 'no-store' };
    const response = await this.#guard(() => send(this.#url.href, init));
    const { status } = response;
    if (status !== 408 && status !== 429 && (status < 500 || status === 501)) return response;
    discard(response);
    const after = response.headers.get('retry-after') ?? '';
    const wait = /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
    throw new Transient(`Cannot read ${this.name}: the server answered ${status}.`, wait || undefined);
  }

  /** Fails for good on a reply's status. */
  refuse(response: Response): never {
    discard(response);
    return fail('FETCH_FAILED', `Cannot read ${this.name}: the server answered ${response.status}.`);
  }

  /** Up to `length` bytes of a body, after the first `skip`. The rest is not downloaded. */
  async readPart(response: Response, length: number, skip = 0): Promise<Uint8Array> {
    const bytes = new Uint8Array(length);
    let at = -skip;
    await this.#consume(response, (chunk) => {
      if (at + chunk.length > 0) bytes.set(chunk.subarray(Math.max(0, -at), length - at), Math.max(0, at));
      at += chunk.length;
      // A body of just the right length is read to its end, which keeps the connection for the next request.
      return at <= length;
    });
    return bytes.subarray(0, Math.max(0, at));
  }

  /** A whole body. It stays reserved in the budget; `what` starts the message if it doesn't fit. */
  async readAll(response: Response, what: string): Promise<Uint8Array> {
    const { budget } = this.#requests;
    const claimed = plainLength(response) ?? 0;
    let [bytes, length, reserved] = [new Uint8Array(0), 0, 0];
    const grow = (size: number): void => {
      budget.reserve(size - reserved, what);
      reserved = size;
      const larger = new Uint8Array(size);
      larger.set(bytes);
      bytes = larger;
    };
    try {
      grow(claimed);
      await this.#consume(response, (chunk) => {
        const needed = length + chunk.length;
        const room = reserved + budget.maxMemory - budget.held;
        if (needed > reserved) grow(Math.max(needed, Math.min(reserved * 2, room)));
        bytes.set(chunk, length);
        length = needed;
        return true;
      });
      if (length < claimed) throw this.short();
    } catch (error) {
      budget.release(reserved);
      discard(response);
      throw error;
    }
    budget.release(reserved - length);
    return length < reserved ? bytes.slice(0, length) : bytes;
  }

  /** The failure for a body that isn't the part asked for. */
  short(): Transient {
    return new Transient(`Cannot read ${this.name}: the reply was cut short, or is not the range asked for.`);
  }

  async #consume(response: Response, take: (chunk: Uint8Array) => boolean): Promise<void> {
    const reader = response.body?.getReader();
    if (!reader) return;
    const cancel = (): void => void reader.cancel().catch(() => {});
    this.#signal.addEventListener('abort', cancel);
    try {
      for (;;) {
        this.#signal.throwIfAborted();
        const { done, value } = await this.#guard(() => reader.read());
        if (done) return;
        this.#requests.bytes += value.length;
        if (!take(value)) return;
      }
    } finally {
      cancel();
    }
  }

  /** The network's own error is not kept as a cause: it may quote the URL with its signature. */
  async #guard<T>(action: () => Promise<T>): Promise<T> {
    try {
      return await action();
    } catch (error) {
      if (error instanceof ArrowJoinError || this.#signal.aborted) throw error;
      const { message = error, cause } = Object(error);
      const reason = `${message}${cause?.code ? ` (${cause.code})` : ''}`.replace(/\?\S+/g, '');
      throw new Dropped(`Cannot read ${this.name}: ${reason.replace(/\.$/, '')}.`);
    }
  }
}

/** Lets go of a body that won't be read. */
export function discard(response: Response): void {
  response.body?.cancel().catch(() => {});
}

/** Whether a reply was compressed on the way, so that its lengths and ranges count other bytes than the file's. */
export function isEncoded(response: Response): boolean {
  return (response.headers.get('content-encoding') ?? 'identity') !== 'identity';
}

/** The length of a body, if the reply states it in the file's own bytes. */
export function plainLength(response: Response): number | undefined {
  const length = response.headers.get('content-length') ?? '';
  return /^\d{1,15}$/.test(length) && !isEncoded(response) ? Number(length) : undefined;
}
