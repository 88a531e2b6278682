// Compiles assembly/ into src/generated/ when it has changed, then src/ into dist/, and bundles that for Node.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { prepareCodecs } from './codecs.js';

const GENERATED = 'src/generated';

async function compileKernels() {
  const { default: asc } = await import('assemblyscript/asc');
  for (const [target, name] of [
    ['single', 'kernels'],
    ['shared', 'kernels-shared'],
  ]) {
    const { error } = await asc.main(['--target', target, '--transform', './scripts/inline.js'], {
      stderr: process.stderr,
    });
    if (error) throw error;
    const base64 = readFileSync(`${GENERATED}/${name}.wasm`).toString('base64');
    writeFileSync(`${GENERATED}/${name}-base64.ts`, `export const base64: string = '${base64}';\n`);
  }
  // Of the compiler's bindings only the types are wanted: the arena makes its own instances.
  rmSync(`${GENERATED}/kernels.js`);
  renameSync(`${GENERATED}/kernels.d.ts`, `${GENERATED}/exports.ts`);
}

const inputs = ['asconfig.json', ...readdirSync('assembly').map((name) => `assembly/${name}`)];
const digest = inputs.reduce((hash, path) => hash.update(readFileSync(path)), createHash('sha256')).digest('hex');
const stamp = `${GENERATED}/digest`;
if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== digest) {
  await compileKernels();
  writeFileSync(stamp, digest);
}

rmSync('dist', { recursive: true, force: true });
prepareCodecs();
const tsc = new URL('bin/tsc', import.meta.resolve('typescript/package.json'));
try {
  execFileSync(process.execPath, [fileURLToPath(tsc)], { stdio: 'inherit' });
} catch {
  process.exitCode = 1;
}
// Node's types have no WebAssembly namespace. Only internal declarations name it, but a user's check reads those too.
for (const name of readdirSync('dist', { recursive: true }).filter((name) => name.endsWith('.d.ts'))) {
  writeFileSync(`dist/${name}`, readFileSync(`dist/${name}`, 'utf8').replace(/\bWebAssembly\.[A-Z]\w+/g, 'object'));
}
cpSync(`${GENERATED}/kernels.wasm`, 'dist/generated/kernels.wasm');

// Node takes most of a millisecond to load each module, so it gets the same code in a few files.
await build({
  entryPoints: {
    index: 'dist/index.js',
    ipc: 'dist/ipc/index.js',
    parquet: 'dist/parquet/index.js',
    'worker.node': 'dist/runtime/worker.node.js',
  },
  outdir: 'dist/node',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
