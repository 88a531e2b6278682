import { fail, show } from '../../base/errors.js';

/** Two letters or more, so that a Windows drive is a path. */
const SCHEME = /^(?:[a-z][a-z\d+.-]+:\/\/|file:|blob:|data:)/i;

/** Whether a URL is one that `fetch` may be asked for. */
export function isHttp(url: URL): boolean {
  return url.protocol === 'http:' || url.protocol === 'https:';
}

/** An http(s) URL, or what `openPath` finds at a path or a `file:` URL. `what` starts the message of a refusal. */
export async function findAddress<Local>(
  address: string | URL,
  what: string,
  openPath: (path: string | URL) => Promise<URL | Local>,
): Promise<URL | Local> {
  let place = address;
  if (typeof address === 'string' && SCHEME.test(address)) {
    // The text isn't quoted: it may hold a signature.
    if (!URL.canParse(address)) fail('INVALID_ARGUMENT', `${what} is not a valid URL.`);
    place = new URL(address);
  }
  const found = typeof place === 'string' || place.protocol === 'file:' ? await openPath(place) : place;
  if (found instanceof URL && !isHttp(found)) {
    const fix = found.protocol === 's3:' ? "Pass the bucket's https URL to listS3" : 'Pass an http(s) URL, or a Blob';
    fail('INVALID_ARGUMENT', `${what} is a ${show(found.protocol)} URL, which can't be read. ${fix}.`);
  }
  return found;
}
