import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tableToIPC } from 'apache-arrow';
import { measureApart } from './remote.js';

/** Writes a workload's tables into `folder`, and describes it. */
function save({ left, right, ...rest }, folder) {
  const files = [left, right].map((table, side) => {
    const file = join(folder, `${side}.arrows`);
    writeFileSync(file, tableToIPC(table));
    return file;
  });
  return { ...rest, files, columns: [left.schema.names, right.schema.names] };
}

export async function timeWorkload(make, engines) {
  const folder = mkdtempSync(join(tmpdir(), 'arrow-join-'));
  try {
    return await measureApart(new URL('engines.js', import.meta.url), 'loadEngine', engines, save(make(), folder));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
