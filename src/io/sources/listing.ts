import { fail } from '../../base/errors.js';
import { Context } from '../../engine/context.js';
import type { Scope } from '../../engine/scope.js';
import { isDocument, isHidden } from '../../runtime/local-file.js';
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

function isData({ key, size }: Listed, prefix: string): boolean {
  // The folders that the caller spelled out are wanted, whatever their names.
  const names = key.slice(prefix.lastIndexOf('/') + 1).split('/');
  return size > 0 && !key.endsWith('/') && !names.some(isHidden) && !isDocument(names[names.length - 1]);
}

/** Pages through a listing to its end. Returns the data files in it, sorted by key. */
export function listAll(
  name: string,
  prefix: string,
  requests: Requests,
  readPage: (token: string | undefined, signal: AbortSignal, scope: Scope) => Promise<ListingPage>,
): Promise<Listed[]> {
  const list = async (scope: Scope): Promise<Listed[]> => {
    const found: Listed[] = [];
    const tokens = new Set<string | undefined>();
    const pageScope = scope.child();
    let token: string | undefined;
    do {
      if (tokens.has(token)) fail('BAD_DATA', `The listing of ${name} never ends: it repeats a page.`);
      tokens.add(token);
      requests.check();
      const page = await requests.retry((signal) =>
        readPage(token, signal, pageScope).finally(() => pageScope.close()),
      );
      for (const object of page.objects.filter((object) => isData(object, prefix))) {
        scope.budget.addRows(1);
        scope.hold(SOURCE_BYTES + object.key.length, `The listing of ${name}`);
        found.push(object);
      }
      token = page.next;
    } while (token !== undefined);
    return found.sort((a, b) => (a.key < b.key ? -1 : 1));
  };
  return requests.finish(() => new Context(requests.budget).runAsync(list));
}
