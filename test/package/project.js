// A new user's project, outside the checkout, with arrow-join installed in it.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const root = fileURLToPath(new URL('../..', import.meta.url));

const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));

/** A package at the version that the checkout has installed, as `npm install` takes it. */
export const pinned = (name) => `${name}@${readJson(`node_modules/${name}/package.json`).version}`;

/** Runs a program to its end, and gives what it printed. One that does not exit by itself fails. */
export async function run(cwd, file, args, env) {
  try {
    const options = { cwd, env: { ...process.env, ...env }, timeout: 480_000 };
    return (await promisify(execFile)(file, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** An empty folder that goes when the process ends. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'arrow-join-')));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The tarball of `npm pack`. It is made from a copy without scripts, since `prepare` would empty dist/ under other tests. */
export async function pack() {
  const folder = scratchFolder();
  const { scripts: _, ...manifest } = readJson('package.json');
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
  for (const path of [...manifest.files, 'README.md', 'LICENSE'])
    cpSync(join(root, path), join(folder, path), { recursive: true });
  await run(folder, 'npm', ['pack']);
  return join(folder, `${manifest.name}-${manifest.version}.tgz`);
}

/** The folder of a new project that has installed `packages`. */
export async function install(...packages) {
  const folder = join(scratchFolder(), 'project');
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
  await run(folder, 'npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', ...packages]);
  return folder;
}
