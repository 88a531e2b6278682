// Files from other writers. They are kept beside the checkout, in ../shared/data.
import { existsSync, readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** The path of one folder of samples, ending in a separator. Where it is absent, the caller reports a skipped test. */
export function sampleFolder(name) {
  const folder = fileURLToPath(new URL(`../../../shared/data/${name}/`, import.meta.url));
  if (existsSync(folder)) return folder;
  if (process.env.TEST_NO_SKIPS) throw new Error(`${folder} is absent, and TEST_NO_SKIPS is set.`);
  return undefined;
}

/** The paths of the Apache sample files of one format ('arrow' or 'parquet'), or none if their folder is absent. */
export function samplePaths(format) {
  const folder = sampleFolder(format);
  const names = folder ? readdirSync(folder) : [];
  return names.filter((name) => name !== 'LICENSE.txt').map((name) => folder + name);
}
