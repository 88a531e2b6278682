// `node test/package/size.test.js` also prints the sizes.
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { bundleWorker } from '../support/workerd.js';
import { root } from './project.js';

/**
 * Budgets in kB, minified and gzipped, with Arrow and WebAssembly. A `worker` has the .wasm files that it imports.
 * An `upload` has every one that its entry could import, which is what wrangler sends.
 */
const BUDGETS = {
  "export { joinRows } from 'arrow-join'": { browser: 9, worker: 9, upload: 31 },
  "export { join } from 'arrow-join'": { browser: 61, worker: 56, upload: 70 },
  "export { join } from 'arrow-join/core'": { browser: 61, worker: 56, upload: 56 },
  "export * from 'arrow-join/core'": { browser: 82, worker: 76, upload: 76 },
  "export * from 'arrow-join'": { browser: 136, worker: 124, upload: 124 },
  "export * from 'arrow-join/query'": { browser: 141, worker: 128, upload: 128 },
  "export * from 'arrow-join/csv'": { browser: 96, worker: 87, upload: 87 },
  "export * from 'arrow-join/ipc'": { browser: 110, worker: 96, upload: 96 },
  "export * from 'arrow-join/parquet'": { browser: 251, worker: 234, upload: 235 },
  "export * from 'arrow-join/cloudflare'": { worker: 170, upload: 170 },
};

const bundlers = {
  async browser(contents, platform = 'browser') {
    const stdin = { contents, resolveDir: root };
    return (await build({ stdin, bundle: true, minify: true, write: false, format: 'esm', platform })).outputFiles;
  },
  async worker(contents) {
    const files = await bundlers.upload(contents);
    return files.filter(({ path }, i) => i === 0 || files[0].contents.includes(`".${path}"`));
  },
  upload: (contents) => bundleWorker(contents, { minify: true }),
};
const textOf = ([{ contents }]) => Buffer.from(contents).toString();

for (const [program, budgets] of Object.entries(BUDGETS)) {
  for (const [target, budget] of Object.entries(budgets)) {
    test(`${target}: "${program}" is within ${budget} kB and generates no code`, async () => {
      const files = await bundlers[target](program);
      const size = files.reduce((sum, { contents }) => sum + gzipSync(contents).length, 0) / 1000;
      console.log(`${size.toFixed(1)} kB, ${target}: ${program}`);
      assert.ok(size <= budget, `It is ${size} kB.`);
      assert.equal(textOf(files).match(/.{0,60}(?<![\w$.])(eval|Function)\(.{0,60}/g), null);
    });
  }
}

for (const platform of ['browser', 'node']) {
  test(`for ${platform}, only a program that calls joinAsync holds the thread pool`, async () => {
    const holds = async (name) => {
      const text = textOf(await bundlers.browser(`export { ${name} } from 'arrow-join'`, platform));
      // Every WebAssembly module starts "AGFzbQ" in base64. The pool runs the same one.
      return [/Atomics/.test(text), /new Worker|worker_threads/.test(text), text.split('AGFzbQ').length - 1];
    };
    assert.equal(await holds('join'), [false, false, 1]);
    assert.equal(await holds('joinAsync'), [true, true, 1]);
  });
}

test('a program that imports only join holds nothing of the ordered joins, their sort or their search', async () => {
  const filesOf = async (name) => {
    const stdin = { contents: `export { ${name} } from 'arrow-join'`, resolveDir: root };
    const { metafile } = await build({ stdin, bundle: true, write: false, format: 'esm', metafile: true });
    return Object.entries(Object.values(metafile.outputs)[0].inputs)
      .filter(([file, { bytesInOutput }]) => bytesInOutput > 0 && /dist\b.*\/(ordered|sort|route)\b/.test(file))
      .map(([file]) => file);
  };
  assert.equal(await filesOf('join'), []);
  assert.not.equal(await filesOf('joinAsOf'), []);
});

test('arrow-join/core reaches one WebAssembly module', async () => {
  const files = await bundlers.upload("export * from 'arrow-join/core'");
  assert.equal(
    files.map(({ path }) => path),
    ['/worker.js', '/core.wasm'],
  );
});

test('arrow-join/core has the same functions and classes as arrow-join', async () => {
  const program = "export * as core from 'arrow-join/core'; export * as all from 'arrow-join'";
  const text = textOf(await bundlers.browser(program));
  const bundled = await import(`data:text/javascript,${encodeURIComponent(text)}`);
  const loaded = { core: await import('arrow-join/core'), all: await import('arrow-join') };
  assert.is(bundled.core.join({ k: [1, 2] }, { k: [2] }, { on: 'k' }).numRows, 1);
  for (const name of Object.keys(bundled.core)) {
    for (const { core, all } of [bundled, loaded]) assert.ok(core[name] && core[name] === all[name], name);
  }
});

test('a bundler for Node has nothing to warn of', async () => {
  const stdin = { contents: "export { join } from 'arrow-join'", resolveDir: root };
  const { warnings } = await build({ stdin, bundle: true, write: false, format: 'esm', platform: 'node' });
  assert.equal(warnings, []);
});

test.run();
