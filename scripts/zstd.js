import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';

/** Takes the WebAssembly decoder out of zstddec: inlined for src/runtime/zstd.ts, and as a file for workerd. */
export function extractZstd() {
  const entry = new URL(import.meta.resolve('zstddec'));
  const [base64] = /AGFzbQ[\w+/=]+/.exec(readFileSync(entry, 'utf8'));
  const notice =
    '/*! Zstandard, (c) Yann Collet and Facebook, Inc., BSD-3-Clause. See zstd.LICENSE in this package. */';
  writeFileSync('src/generated/zstd-base64.ts', `${notice}\nexport const base64: string = '${base64}';\n`);
  mkdirSync('dist/generated', { recursive: true });
  writeFileSync('dist/generated/zstd.wasm', Buffer.from(base64, 'base64'));
  cpSync(new URL('../LICENSE', entry), 'dist/generated/zstd.LICENSE');
}
