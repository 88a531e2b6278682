import { fail } from '../../base/errors.js';
import { isHidden } from '../../runtime/local-file.js';
import type { Requests } from './requests.js';

/** One object in a bucket. */
export interface Listed {
  readonly key: string;
  readonly size: number;
  readonly etag: string | undefined;
}

/** One page of a listing, and the token for the next if there is one. */
export interface ListingPage {
  readonly objects: readonly Listed[];
  readonly next: string | undefined;
}

/** About what one source costs beside its key. */
const SOURCE_BYTES = 1024;

/** Pages through a listing to its end. Returns the data files in it, sorted by key. */
export function listAll(
  name: string,
  prefix: string,
  requests: Requests,
  readPage: (token: string | undefined, signal: AbortSignal) => Promise<ListingPage>,
): Promise<Listed[]> {
  // The folders that the caller spelled out are wanted, whatever their names.
  const spelled = prefix.lastIndexOf('/') + 1;
  return requests.finish(async () => {
    const found: Listed[] = [];
    const tokens = new Set<string | undefined>();
    let token: string | undefined;
    do {
      if (tokens.has(token)) fail('BAD_DATA', `The listing of ${name} never ends: it repeats a page.`);
      tokens.add(token);
      requests.budget.check();
      const page = await requests.retry((signal) => readPage(token, signal));
      for (const object of page.objects) {
        const { key, size } = object;
        if (size === 0 || key.endsWith('/') || key.slice(spelled).split('/').some(isHidden)) continue;
        requests.budget.addRows(1);
        requests.budget.reserve(SOURCE_BYTES + key.length, `The listing of ${name}`);
        found.push(object);
      }
      token = page.next;
    } while (token !== undefined);
    return found.sort((a, b) => (a.key < b.key ? -1 : 1));
  });
}
