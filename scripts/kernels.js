// Compiles each file of assembly/modules/ into a WebAssembly module, which src/ imports as `#kernels/<name>`.
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

const CACHE = 'node_modules/.cache/arrow-join';
const FLAGS = [
  ...['--runtime', 'stub', '--importMemory', '--initialMemory', '1', '--enable', 'simd', '--noAssert'],
  ...['--optimizeLevel', '3', '--shrinkLevel', '0', '--runPasses', 'reorder-locals', '--noExportMemory'],
  ...['--transform', './scripts/inline.js', '--bindings', 'raw'],
  // KERNEL_NAMES=1 keeps the names of functions, for a profiler.
  ...(process.env.KERNEL_NAMES ? ['--debug'] : []),
];
/** The import section that src/runtime/compile.ts rewrites for shared memory. */
const PLAIN_IMPORTS = '\x02\x0f\x01\x03env\x06memory\x02\x00\x01';
const DATA_SECTION = 11;
const CORE = 'assembly/modules/core.ts';
const SCRIPTS = ['kernels', 'inline', 'short-names', 'shrink'].map((name) => `scripts/${name}.js`);

/** A source file, and every file that it imports. */
function sourcesOf(path, found = new Set()) {
  if (found.has(path)) return found;
  found.add(path);
  for (const [, name] of readFileSync(path, 'utf8').matchAll(/from '(\.[^']*)'/g)) {
    sourcesOf(join(dirname(path), `${name}.ts`), found);
  }
  return found;
}

/** A digest of everything that decides a module's bytes: its sources, these scripts, the compiler and its optimiser. */
export function digestOf(entry) {
  const tools = ['assemblyscript', 'binaryen'].map((name) => `node_modules/${name}/package.json`);
  const hash = createHash('sha256').update(FLAGS.join());
  for (const path of [...sourcesOf(entry), ...SCRIPTS, ...tools]) {
    hash.update(`${path}\0${readFileSync(path)}\0`);
  }
  return hash.digest('hex');
}

function sectionsOf(bytes) {
  const ids = [];
  for (let at = 8; at < bytes.length; ) {
    ids.push(bytes[at++]);
    let size = 0;
    for (let shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
      byte = bytes[at++];
      size += (byte & 0x7f) * 2 ** shift;
    }
    at += size;
  }
  return ids;
}

/** The path, less its extension, of a module's compiled `.wasm` and `.d.ts`. */
async function compileModule(entry) {
  const cached = `${CACHE}/${digestOf(entry)}`;
  if (existsSync(`${cached}.wasm`)) return cached;
  const { default: asc } = await import('assemblyscript/asc');
  const draft = `${cached}-${process.pid}`;
  const flags = entry === CORE ? [...FLAGS, '--transform', './scripts/short-names.js'] : FLAGS;
  const { error } = await asc.main([entry, '--outFile', `${draft}.wasm`, ...flags], { stderr: process.stderr });
  if (error) throw error;
  const bytes = readFileSync(`${draft}.wasm`);
  // Modules share one memory with each other and between threads, so none can have data of its own in it.
  if (!bytes.toString('latin1').includes(PLAIN_IMPORTS) || sectionsOf(bytes).includes(DATA_SECTION)) {
    throw new Error(
      `${entry} must import only its memory, and have no static data: no strings, arrays or Math tables.`,
    );
  }
  for (const extension of ['.d.ts', '.wasm']) renameSync(draft + extension, cached + extension);
  return cached;
}

/** Writes each module's types and its two loaders into src/generated/, and its `.wasm` file into dist/generated/. */
export async function buildKernels() {
  for (const folder of [CACHE, 'src/generated', 'dist/generated']) mkdirSync(folder, { recursive: true });
  for (const name of readdirSync('assembly/modules').map((file) => basename(file, '.ts'))) {
    const compiled = await compileModule(`assembly/modules/${name}.ts`);
    const signatures = readFileSync(`${compiled}.d.ts`, 'utf8').match(/(?<=export function ).*;/g);
    const loader = (imports, code) =>
      [
        "import type { KernelModule } from '../runtime/compile.js';",
        imports,
        `interface Exports {\n  ${signatures.join('\n  ')}\n}`,
        `export const ${name}Module: KernelModule<Exports> = { code: ${code} };\n`,
      ].join('\n');
    writeFileSync(`src/generated/${name}.ts`, loader('', `'${readFileSync(`${compiled}.wasm`, 'base64')}'`));
    writeFileSync(`src/generated/${name}.workerd.ts`, loader(`import compiled from './${name}.wasm';`, 'compiled'));
    cpSync(`${compiled}.wasm`, `dist/generated/${name}.wasm`);
  }
}

/** The names that the source gives to the core kernels. */
export async function coreKernelNames() {
  return readFileSync(`${await compileModule(CORE)}.d.ts`, 'utf8').match(/(?<=export function )\w+/g);
}
