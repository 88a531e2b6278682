// Where WebAssembly cannot start, the error names the fix.
import { build } from 'esbuild';
import { Miniflare } from 'miniflare';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { root, run } from '../package/project.js';

const ATTEMPT = `
  import { join } from 'arrow-join';
  function attempt() {
    try {
      return String(join({ id: [1] }, { id: [1] }, { on: 'id' }).numRows);
    } catch ({ name, code, message }) {
      return [name, code, message].join(' ');
    }
  }`;

const inNode = (program, ...flags) =>
  run(root, process.execPath, [...flags, '--input-type=module', '--eval', ATTEMPT + program]);

/** Makes one of WebAssembly's constructors throw for the first call. The second call shows that nothing is left broken. */
const failingOnce = (name, error) => `
  const real = WebAssembly.${name};
  WebAssembly.${name} = function () { throw ${error}; };
  console.log(attempt());
  WebAssembly.${name} = real;
  console.log(attempt());`;

test('without SIMD', async () => {
  const printed = await inNode(failingOnce('Module', "new WebAssembly.CompileError('Wasm SIMD unsupported')"));
  assert.match(printed, /^ArrowJoinError INVALID_ARGUMENT .*needs WebAssembly with SIMD.*\n1\n$/);
});

test('without memory', async () => {
  const printed = await inNode(failingOnce('Memory', "new RangeError('could not allocate memory')"));
  assert.match(printed, /^ArrowJoinError LIMIT_EXCEEDED .*could not get memory.*\n1\n$/);
});

test('without WebAssembly', async () => {
  const printed = await inNode('delete globalThis.WebAssembly; console.log(attempt());');
  assert.match(printed, /^ArrowJoinError INVALID_ARGUMENT .*needs WebAssembly/);
});

test('in a Worker that was bundled without the workerd condition', async () => {
  const contents = `${ATTEMPT} export default { fetch: () => new Response(attempt()) };`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: root },
    bundle: true,
    write: false,
    format: 'esm',
  });
  const script = outputFiles[0].text;
  const worker = new Miniflare({
    modules: true,
    script,
    compatibilityDate: '2025-01-01',
    host: '127.0.0.1',
    cf: false,
  });
  try {
    const response = await worker.dispatchFetch('http://localhost/');
    assert.match(await response.text(), /^ArrowJoinError INVALID_ARGUMENT .*"workerd" condition/);
  } finally {
    await worker.dispose();
  }
});

test.run();
