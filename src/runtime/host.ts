// Browsers: no files and no environment.
import { fail, show } from '../base/errors.js';
import type { LocalFile } from './local-file.js';

/** The value of an environment variable. */
export function environmentVariable(_name: string): unknown {
  return undefined;
}

/** What a path means here: a URL relative to the page. */
export async function locate(path: string | URL): Promise<URL | LocalFile[]> {
  if (path instanceof URL) fail('INVALID_ARGUMENT', `There are no files here to read ${show(path.href)}. Pass a Blob.`);
  return new URL(new Request(path).url);
}
