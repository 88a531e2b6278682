// Node, Bun and Deno: a query spills into a temporary folder that only its user can read.
import { rmSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import process from 'node:process';
import type { LocalStore } from './local-store.js';

const WHOLE = { recursive: true, force: true };

/** The folders that are not yet removed, so that a process that exits during a query leaves none behind. */
const openFolders = new Set<string>();

function removeOpenFolders(): void {
  for (const folder of openFolders) rmSync(folder, WHOLE);
}

async function makeFolder(parent: string): Promise<string> {
  await mkdir(parent, { recursive: true });
  // mkdtemp gives the mode 0700.
  const folder = await mkdtemp(join(parent, 'arrow-join-'));
  if (openFolders.size === 0) process.on('exit', removeOpenFolders);
  openFolders.add(folder);
  return folder;
}

/** A store in a new folder under `directory`, or under the system's temporary folder. */
export async function openLocalStore(directory: string | undefined): Promise<LocalStore> {
  const parent = resolve(directory ?? tmpdir());
  let folder: Promise<string> | undefined;
  return {
    async put(name, bytes) {
      folder ??= makeFolder(parent);
      await writeFile(join(await folder, name), bytes, { mode: 0o600 });
    },
    async get(name) {
      if (!folder) throw new Error(`${name} was never written`);
      const { buffer, byteOffset, length } = await readFile(join(await folder, name));
      // Not a Buffer, whose `slice` does not copy.
      return new Uint8Array(buffer, byteOffset, length);
    },
    async delete(name) {
      const path = await folder?.catch(() => undefined);
      if (path) await rm(join(path, name), { force: true });
    },
    async close() {
      const path = await folder?.catch(() => undefined);
      if (!path) return;
      await rm(path, WHOLE);
      openFolders.delete(path);
      if (openFolders.size === 0) process.off('exit', removeOpenFolders);
    },
  };
}
