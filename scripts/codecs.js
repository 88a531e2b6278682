// Two decoders can't be used as their packages ship them, so the build takes them from pinned versions.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';

/** Takes the WebAssembly decoder out of zstddec: inlined for src/runtime/zstd.ts, and as a file for workerd. */
function extractZstd() {
  const entry = new URL(import.meta.resolve('zstddec'));
  const [base64] = /AGFzbQ[\w+/=]+/.exec(readFileSync(entry, 'utf8'));
  const notice =
    '/*! Zstandard, (c) Yann Collet and Facebook, Inc., BSD-3-Clause. See zstd.LICENSE in this package. */';
  writeFileSync('src/generated/zstd-base64.ts', `${notice}\nexport const base64: string = '${base64}';\n`);
  writeFileSync('dist/generated/zstd.wasm', Buffer.from(base64, 'base64'));
  cpSync(new URL('../LICENSE', entry), 'dist/generated/zstd.LICENSE');
}

/** Copies brotli-lib's decoder with one mend: RFC 7932 forbids a distance of 0, and on one it would loop for ever. */
function mendBrotli() {
  const entry = new URL(import.meta.resolve('brotli-lib/decode'));
  const parts = readFileSync(entry, 'utf8').split('if (_dist < 0) {');
  if (parts.length !== 2) throw new Error('brotli-lib has changed: see whether it still needs mending.');
  const notice = '/*! brotli-lib, MIT. See brotli.LICENSE in this package. */';
  writeFileSync('dist/generated/brotli.js', `${notice}\n${parts.join('if (_dist <= 0) {')}`);
  writeFileSync('src/generated/brotli.d.ts', "export { brotliDecode } from 'brotli-lib/decode';\n");
  const licences = ['LICENSE', 'LICENSE_THIRD_PARTY'].map((name) => readFileSync(new URL(`../${name}`, entry)));
  writeFileSync('dist/generated/brotli.LICENSE', licences.join('\n'));
}

/** Writes both decoders, with their licences, into src/generated/ and dist/generated/. */
export function prepareCodecs() {
  mkdirSync('dist/generated', { recursive: true });
  extractZstd();
  mendBrotli();
}
