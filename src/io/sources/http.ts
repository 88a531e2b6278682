import { fail } from '../../base/errors.js';
import { checkUrl, Dropped, discard, Exchange, isEncoded, plainLength, safeName } from './exchange.js';
import { changed, type DataFile, type HttpOptions, identityOf, type Tail, type Version } from './file.js';

/** Statuses by which hosts turn down a range counted from the end. */
const SUFFIX_REFUSED = [400, 416, 501];
/** Statuses which say that the file whose footer was read is gone. */
const GONE = [404, 410, 412, 416];
/** A whole file up to this size is cheaper to take than to ask for again in parts. */
const SMALL_FILE_BYTES = 2 ** 20;

/** An ETag without its quotes or weak mark, which proxies add and remove. */
export function bareTag(etag: string | null | undefined): string | undefined {
  return etag?.replace(/^W\/|"/g, '');
}

/** Percent-decodes text, or leaves it as it is if it was never encoded. */
export function percentDecode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function versionOf({ headers }: Response, byteLength: number): Version {
  return { byteLength, tag: bareTag(headers.get('etag')), modified: headers.get('last-modified') ?? undefined };
}

/** Replies are compared, where If-Match could be sent, because that header needs a CORS preflight. */
function differs(was: Version, is: Version): boolean {
  if (was.byteLength !== is.byteLength) return true;
  if (was.tag && is.tag) return was.tag !== is.tag;
  return Boolean(was.modified && is.modified) && was.modified !== is.modified;
}

function contentRange({ headers }: Response): { start?: number; total?: number } {
  const [, start, total] = /^bytes (\d+)-\d+\/(?:(\d{1,15})|\*)$/i.exec(headers.get('content-range') ?? '') ?? [];
  return { start: start ? Number(start) : undefined, total: total ? Number(total) : undefined };
}

/** Finds a file's size without Content-Range. A signed URL allows only GET, whose body is then left unread. */
async function measure(exchange: Exchange): Promise<Version> {
  for (const method of ['HEAD', 'GET']) {
    const response = await exchange.send(undefined, method);
    if (!response.ok && method === 'GET') exchange.refuse(response);
    discard(response);
    const length = plainLength(response);
    if (response.ok && length !== undefined) return versionOf(response, length);
  }
  return fail(
    'FETCH_FAILED',
    `Cannot find the size of ${exchange.name}: its replies show neither Content-Range nor Content-Length. ` +
      'Add Content-Range to Access-Control-Expose-Headers.',
  );
}

async function takeWhole(exchange: Exchange, response: Response): Promise<Tail> {
  if (response.status !== 200) exchange.refuse(response);
  const reason = isEncoded(response) ? 'compresses it (Content-Encoding)' : 'ignores Range';
  const bytes = await exchange.readAll(response, `Holding all of ${exchange.name}, whose host ${reason},`);
  return { version: versionOf(response, bytes.length), bytes, whole: true };
}

/** Reads the reply to a request for the last `length` bytes. */
async function takeTail(exchange: Exchange, response: Response, length: number, known?: Version): Promise<Tail> {
  if (response.status !== 206) return takeWhole(exchange, response);
  if (isEncoded(response)) {
    discard(response);
    return takeWhole(exchange, await exchange.send());
  }
  const bytes = await exchange.readPart(response, length);
  const { start, total } = contentRange(response);
  const measured = total === undefined ? (known ?? (await measure(exchange))) : undefined;
  const version = versionOf(response, total ?? (measured as Version).byteLength);
  if (measured && differs(measured, version)) changed(exchange.name);
  const expected = Math.min(length, version.byteLength);
  const from = version.byteLength - expected;
  if (bytes.length !== expected || (start ?? from) !== from) throw exchange.short();
  return { version, bytes };
}

async function tailBySize(exchange: Exchange, length: number, known?: Version): Promise<Tail> {
  const version = known ?? (await measure(exchange));
  const size = version.byteLength;
  if (size === 0) return { version, bytes: new Uint8Array(0) };
  return takeTail(exchange, await exchange.send(`${Math.max(0, size - length)}-${size - 1}`), length, version);
}

/** One request where the host allows it: a range counted from the end brings the size along with the bytes. */
async function tailBySuffix(exchange: Exchange, length: number): Promise<Tail> {
  const response = await exchange.send(`-${length}`);
  const size = plainLength(response) ?? 0;
  // Some hosts serve every range but this kind, and answer it with the whole file.
  const ignored = response.status === 200 && response.headers.get('accept-ranges') === 'bytes';
  const large = ignored && size > SMALL_FILE_BYTES;
  if (!large && !SUFFIX_REFUSED.includes(response.status)) return takeTail(exchange, response, length);
  discard(response);
  return tailBySize(exchange, length, large ? versionOf(response, size) : undefined);
}

async function readRange(exchange: Exchange, start: number, end: number, version: Version): Promise<Uint8Array> {
  const response = await exchange.send(`${start}-${end - 1}`);
  const { status } = response;
  const partial = status === 206;
  if (!partial && status !== 200 && !GONE.includes(status)) exchange.refuse(response);
  try {
    if (partial && isEncoded(response)) {
      fail('FETCH_FAILED', `Cannot read ${exchange.name}: its host compresses ranges. Turn off Content-Encoding.`);
    }
    const range = contentRange(response);
    const size = (partial ? range.total : plainLength(response)) ?? version.byteLength;
    if (GONE.includes(status) || differs(version, versionOf(response, size))) changed(exchange.name);
    if (partial && (range.start ?? start) !== start) throw exchange.short();
  } catch (error) {
    discard(response);
    throw error;
  }
  const bytes = await exchange.readPart(response, end - start, partial ? 0 : start);
  if (bytes.length !== end - start) throw exchange.short();
  return bytes;
}

/**
 * A file behind an http(s) URL. The same URL may mean another file under other headers or another `fetch`, so both
 * are in its cache key. `listedTag`, the ETag from a listing, names the content and takes the place of `fetch` there.
 */
export function httpFile(url: URL, options: HttpOptions, listedTag?: string): DataFile {
  checkUrl(url);
  const reader = listedTag ?? (options.fetch ? identityOf(options.fetch) : 0);
  return {
    name: safeName(url),
    path: percentDecode(url.pathname),
    cacheKey: JSON.stringify(['http', url.href, reader, [...new Headers(options.headers)]]),
    readTail(length, requests) {
      let drops = 0;
      return requests.retry(async (signal) => {
        const exchange = new Exchange(url, options, requests, signal);
        try {
          // A browser needs a preflight for a range counted from the end. Two drops suggest that the host refuses it.
          return await (drops < 2 ? tailBySuffix : tailBySize)(exchange, length);
        } catch (error) {
          if (error instanceof Dropped) drops++;
          throw error;
        }
      });
    },
    read: (start, end, version, requests) =>
      requests.retry((signal) => readRange(new Exchange(url, options, requests, signal), start, end, version)),
  };
}
