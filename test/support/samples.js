import { existsSync, readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/**
 * The paths of the Apache sample files of one format ('arrow' or 'parquet'). They are kept beside the checkout,
 * in ../shared/data; where that folder is absent the list is empty, and the caller reports a skipped test.
 */
export function samplePaths(format) {
  const folder = fileURLToPath(new URL(`../../../shared/data/${format}/`, import.meta.url));
  if (!existsSync(folder)) return [];
  return readdirSync(folder)
    .filter((name) => name !== 'LICENSE.txt')
    .map((name) => folder + name);
}
