// The programs and libraries in tools/, which `npm run test:tools` installs, and the browsers.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import { toolUrl } from './tools/resolve.js';

export { toolUrl };

/** A path inside the tools' node_modules. */
export const toolPath = (path) => fileURLToPath(new URL(`tools/node_modules/${path}`, import.meta.url));

/** The browsers, and the variable that may name each one's program. */
const BROWSERS = { chromium: 'CHROMIUM', 'firefox-esr': 'FIREFOX' };

/** Where a browser is, if it is installed. */
export const programPath = (name) =>
  process.env[BROWSERS[name]] ??
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

/** Whether a package of tools/package.json, or a browser, is here. */
export function hasTool(name) {
  if (name === 'chromium' && !hasTool('playwright-core')) return false;
  const found = name in BROWSERS ? Boolean(programPath(name)) : existsSync(toolPath(name));
  if (!found && process.env.TEST_NO_SKIPS) throw new Error(`${name} is not installed, and TEST_NO_SKIPS is set.`);
  return found;
}

/** `test`, or `test.skip` if one of the tools is absent. */
export const testWith = (...names) => (names.every(hasTool) ? test : test.skip);

let browser;

/** Calls `action` with a new page at `url`, and the list of its uncaught errors. */
export async function withPage(url, action) {
  const { chromium } = await import(toolUrl('playwright-core'));
  browser ??= await chromium.launch({
    executablePath: programPath('chromium'),
    args: ['--disable-gpu', '--disable-quic'],
  });
  const page = await browser.newPage();
  const errors = [];
  page.setDefaultTimeout(180_000);
  page.on('pageerror', (error) => errors.push(error.message));
  try {
    await page.goto(url);
    return await action(page, errors);
  } finally {
    await page.close();
  }
}

export const closeBrowser = async () => void (await browser?.close());
