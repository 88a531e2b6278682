// Compiles assembly/ into src/generated/, then src/ into dist/, and bundles that for Node.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { prepareCodecs } from './codecs.js';
import { buildKernels } from './kernels.js';

for (const folder of ['dist', 'src/generated']) rmSync(folder, { recursive: true, force: true });
await buildKernels();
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

// Node takes most of a millisecond to load each module, so it gets the same code in a few files.
await build({
  entryPoints: {
    index: 'dist/index.js',
    query: 'dist/query/index.js',
    csv: 'dist/io/csv/index.js',
    ipc: 'dist/io/ipc/index.js',
    parquet: 'dist/io/parquet/index.js',
    'worker.node': 'dist/runtime/worker.node.js',
  },
  outdir: 'dist/node',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
