// Installs the tools. On Node 20, npm passes over the platform package of Polars, which runs there but asks for Node 22.
// `npm ci` refuses a lock file that holds Polars, so there is none: package.json pins each version.
import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

const cwd = new URL('.', import.meta.url);
const version = JSON.parse(readFileSync(new URL('package.json', cwd), 'utf8')).dependencies['nodejs-polars'];
const suffix = { linux: '-gnu', win32: '-msvc' }[process.platform] ?? '';
execSync(
  `npm install --no-save --no-package-lock nodejs-polars-${process.platform}-${process.arch}${suffix}@${version}`,
  { cwd, stdio: 'inherit' },
);
