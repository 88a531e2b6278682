import { Type } from 'apache-arrow';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inlineNumbers, shortenKernels, shortNamesOf } from '../../scripts/shrink.js';

/** Rewrites a module, and loads it. */
async function inlined(code, imports = {}) {
  const text = await inlineNumbers(code, (from) => imports[from]);
  const urlOf = (source) => `data:text/javascript,${encodeURIComponent(source)}`;
  const resolve = (from) => (imports[from] ? urlOf(imports[from]) : import.meta.resolve(from));
  return { text, ...(await import(urlOf(text.replace(/(?<=from ")[^"]+/g, resolve)))) };
}

test('a constant keeps its value wherever it is used, and other things of its name are left alone', async () => {
  const code = [
    "import { FAR, near } from './other.js';",
    'const STEP = 2 ** 4 - 1;',
    'export const KEPT = 1 / 8;',
    "export const values = [2 * STEP, 1 / KEPT, FAR - near, { STEP }, 'STEP', ((STEP) => STEP)(7)];",
  ].join('\n');
  const { text, values, KEPT } = await inlined(code, {
    './other.js': 'export const FAR = -3;\nexport const near = 1;',
  });
  assert.equal(values, [30, 8, -4, { STEP: 15 }, 'STEP', 7]);
  assert.is(KEPT, 0.125);
  assert.not.match(text, 'const STEP');
});

test("an enum's members become numbers, and the enum itself can still be read", async () => {
  const code =
    "import { Type } from 'apache-arrow/enum';\nexport const values = [1 - Type.Dictionary, Type[Type.Utf8]];";
  const { text, values } = await inlined(code);
  assert.equal(values, [1 - Type.Dictionary, 'Utf8']);
  assert.not.match(text, 'Dictionary');
});

test('calls of core kernels are renamed, and one that is spelled another way stops the build', () => {
  const names = shortNamesOf(['takeBits', 'andBits']);
  assert.is(
    shortenKernels("scope.kernels.andBits(); task(\n'takeBits'); kernels.other(); takeBits(); plan.andBits;", names),
    "scope.kernels.a(); task(\n'b'); kernels.other(); takeBits(); plan.andBits;",
  );
  for (const call of ['core.andBits()', "task(wide ? 'takeBits' : 'andBits')"]) {
    assert.throws(() => shortenKernels(call, names), /Call a core kernel as/);
  }
});

test('no two kernels get one name', () => {
  const names = Array.from({ length: 300 }, (_, i) => `kernel${i}`);
  assert.is(new Set(shortNamesOf(names).values()).size, 300);
});

test.run();
