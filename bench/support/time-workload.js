import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tableToIPC } from 'apache-arrow';
import { measure } from './measure.js';
import { remote } from './remote.js';

/** Writes a workload's tables into `folder`, and describes it. */
function save({ left, right, ...rest }, folder) {
  const files = [left, right].map((table, side) => {
    const file = join(folder, `${side}.arrows`);
    writeFileSync(file, tableToIPC(table));
    return file;
  });
  return { ...rest, files, columns: [left.schema.names, right.schema.names] };
}

/** Times one workload. Each engine has a process to itself, so that none collects another's garbage. */
export async function timeWorkload(make, engines) {
  const folder = mkdtempSync(join(tmpdir(), 'arrow-join-'));
  const workload = save(make(), folder);
  const url = new URL('engines.js', import.meta.url);
  const contenders = await Promise.all(engines.map((name) => remote(url, 'loadEngine', name, workload)));
  rmSync(folder, { recursive: true });
  gc();
  try {
    return await measure(Object.fromEntries(engines.map((name, i) => [name, contenders[i]])), { rounds: 7 });
  } finally {
    await Promise.all(contenders.map((contender) => contender.close()));
  }
}
