// Uses examples/page in Chromium, as a visitor would.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { tableFromIPC, tableToIPC } from 'apache-arrow';
import { toRows, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fromArrow } from '../io/parquet/support/files.js';
import { root } from '../package/project.js';
import { closeBrowser, testWith, withPage } from './tools.js';

const MARKUP = '<img src=x onerror="document.title=1">';
const ORDERS = fromArrow(toTable({ id: [1, 2, 2], region: ['n', 'n', 's'], [MARKUP]: [MARKUP, 'b', 'c'] }));
const CITIES = tableToIPC(toTable({ id: [1, 2], area: ['n', 's'], city: ['Oslo', 'Lima'] }), 'file');

let server;
let address;

function pageTest(name, action) {
  testWith('chromium')(name, async () => {
    server ??= spawn(process.execPath, ['examples/page/serve.js'], {
      cwd: root,
      env: { ...process.env, PORT: '0' },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    address ??= Promise.race([once(server.stdout, 'data'), once(server, 'exit')]);
    await withPage(/http\S+/.exec(await address)[0], async (page, errors) => {
      await action(page);
      assert.equal(errors, []);
    });
  });
}

/** The status line, once the page has finished what it is doing. */
async function settled(page) {
  await page.locator('#cancel:disabled').waitFor();
  return page.textContent('#status');
}

async function press(page, selector) {
  await page.click(selector);
  return settled(page);
}

async function choose(page, side, name, bytes) {
  await page.setInputFiles(`#${side} input`, {
    name,
    mimeType: 'application/octet-stream',
    buffer: Buffer.from(bytes),
  });
  return settled(page);
}

pageTest('two dropped files join on two keys, their text stays text, and the result downloads', async (page) => {
  const dataTransfer = await page.evaluateHandle(
    (files) => {
      const transfer = new DataTransfer();
      for (const [name, bytes] of files) transfer.items.add(new File([Uint8Array.from(bytes)], name));
      return transfer;
    },
    [
      [MARKUP, [...ORDERS]],
      ['cities.arrow', [...CITIES]],
    ],
  );
  await page.dispatchEvent('#left', 'drop', { dataTransfer });
  assert.is(await settled(page), 'Ready.');
  await page.click('#add-key');
  await page.locator('select.left').last().selectOption('region');
  await page.locator('select.right').last().selectOption('area');
  await page.selectOption('#how', 'left');
  assert.is(await press(page, '#join'), 'Done.');

  assert.equal(await page.locator('th').allTextContents(), ['id', 'region', MARKUP, 'city']);
  const cells = ['1', 'n', MARKUP, 'Oslo', '2', 'n', 'b', 'null', '2', 's', 'c', 'Lima'];
  assert.equal(await page.locator('td').allTextContents(), cells);
  assert.is(await page.locator('img').count(), 0);
  assert.equal(await page.locator('#phases span').allTextContents(), ['partition', 'build', 'probe', 'gather']);
  assert.equal(await page.locator('#times span').allTextContents(), ['arrow-join', 'Map join']);

  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#download')]);
  const cities = toRows(tableFromIPC(readFileSync(await download.path()))).map((row) => row.city);
  assert.equal(cities, ['Oslo', null, 'Lima']);
});

pageTest('a file of another kind and keys that cannot match are explained, and the page goes on', async (page) => {
  assert.match(await choose(page, 'left', 'notes.csv', 'id,city\n1,Oslo\n'), /^Cannot read notes\.csv as Parquet/);
  await choose(page, 'left', 'orders.parquet', ORDERS);
  await choose(page, 'right', 'cities.arrow', CITIES);
  await page.selectOption('select.right', 'city');
  assert.match(await press(page, '#join'), /"id".*"city"/);
  await page.selectOption('select.right', 'id');
  assert.is(await press(page, '#join'), 'Done.');
  assert.is(await page.textContent('#count'), '3 rows');
});

pageTest('a join of the flights sample shows progress, can be cancelled, and runs again', async (page) => {
  assert.is(await press(page, '#sample'), 'Ready.');
  // Pressed from within the page at the first sign of progress, so that no machine is too quick for it.
  await page.evaluate(() => {
    const progress = document.querySelector('progress');
    new MutationObserver((_, observer) => {
      if (!(progress.value > 0 && progress.value < 1)) return;
      observer.disconnect();
      document.querySelector('#cancel').click();
    }).observe(progress, { attributes: true });
  });
  assert.is(await press(page, '#join'), 'Cancelled.');
  assert.not(await page.isVisible('#result'));

  assert.is(await press(page, '#join'), 'Done.');
  assert.is(await page.textContent('#count'), 'The first 10 of 3,000,000 rows');
  assert.match(await page.textContent('#plan'), /built on the right/);
  assert.match(await page.textContent('#comparison'), /^On up to 100,000 rows of each table, a join/);
  assert.is(await page.locator('tr:visible').count(), 11);
});

test.after(async () => {
  server?.kill();
  await closeBrowser();
});
test.run();
