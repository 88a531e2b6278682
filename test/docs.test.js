// Runs every ```js block of the README and docs/ as a module of its own, in Node.
//
// - A comment `// => value` after an expression on one line asserts that the two are deeply equal.
// - A block that starts with `// Worker` runs in workerd instead: it gets one GET request, and must answer 200.
// - A page may have test/docs/<page>.js, whose default export is `async (code) => ({ code, close })`. It sets up what
//   the page's examples reach for, such as a loopback server, and may rewrite their addresses to match. For a Worker it
//   may add `miniflare`, options such as bindings. If it exports `canRun(code)`, the examples that this refuses are skipped.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startWorker } from './support/workerd.js';

const root = new URL('../', import.meta.url);
const scratch = new URL('.examples/', import.meta.url);
const docs = existsSync(new URL('docs', root)) ? readdirSync(new URL('docs', root)) : [];
const pages = ['README.md', ...docs.filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`)];

async function runInWorker(code, options) {
  const worker = await startWorker(code, options);
  try {
    const response = await worker.dispatchFetch('http://localhost/');
    assert.is(response.status, 200, await response.text());
  } finally {
    await worker.dispose();
  }
}

async function runInNode(code, name) {
  const checked = code.replace(/^( *)(\S.*); \/\/ => (.*)$/gm, '$1deepStrictEqual($2, $3);');
  const file = new URL(`${name}.js`, scratch);
  writeFileSync(file, `import { deepStrictEqual } from 'node:assert';\n${checked}`);
  await import(file);
}

test.before(() => void mkdirSync(scratch, { recursive: true }));
test.after(() => rmSync(scratch, { recursive: true }));

for (const page of pages) {
  const name = basename(page, '.md');
  const blocks = [...readFileSync(new URL(page, root), 'utf8').matchAll(/^```js\n(.*?)^```/gms)];
  const setupFile = new URL(`docs/${name}.js`, import.meta.url);
  const setup = existsSync(setupFile) ? await import(setupFile) : { default: (code) => ({ code }) };
  for (const [index, [, code]] of blocks.entries()) {
    (setup.canRun?.(code) === false ? test.skip : test)(`example ${index + 1} of ${page} runs`, async () => {
      const ready = await setup.default(code);
      try {
        if (code.startsWith('// Worker')) await runInWorker(ready.code, ready.miniflare);
        else await runInNode(ready.code, `${name}-${index}`);
      } finally {
        await ready.close?.();
      }
    });
  }
}

test.run();
