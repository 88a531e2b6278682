import { tableToIPC } from 'apache-arrow';
import { joinAsync } from 'arrow-join';
import { receiveTable, sendTable } from 'arrow-join/ipc';
import { openDataset } from 'arrow-join/parquet';
import { $, counted, element, say, showBaseline, showJoin } from './view.js';

const SIDES = ['left', 'right'];
/** The two joins are compared on at most this many rows of each table: the Map join takes minutes on the whole sample. */
const COMPARED_ROWS = 100_000;
const tables = {};
let joined;

/** Runs one job at a time, with the inputs locked and Cancel live. */
async function work(job) {
  if ($('#inputs').disabled) return;
  const controller = new AbortController();
  $('#cancel').onclick = () => controller.abort();
  $('#inputs').disabled = true;
  $('#cancel').disabled = false;
  $('progress').removeAttribute('value');
  try {
    say(await job(controller.signal));
  } catch (error) {
    if (controller.signal.aborted) say('Cancelled.');
    else say(error.message, 'error');
  }
  $('progress').value = 0;
  $('#cancel').disabled = true;
  $('#inputs').disabled = false;
}

/** Adds a choice of one column from each side. */
function addKey(...chosen) {
  const [left, right] = SIDES.map((side, i) => {
    const options = tables[side].schema.names.map((name) => new Option(name, name, false, name === chosen[i]));
    return element('select', { className: side, ariaLabel: `Key on the ${side}` }, ...options);
  });
  const key = element('span', {}, left, ' = ', right);
  if ($('#keys').hasChildNodes()) {
    const remove = { type: 'button', ariaLabel: 'Remove this key', onclick: () => key.remove() };
    key.append(' ', element('button', remove, '×'));
  }
  $('#keys').append(key);
}

async function load(side, file, signal) {
  say(`Reading ${file.name}…`);
  const isParquet = (await file.slice(0, 4).text()) === 'PAR1';
  const reading = isParquet
    ? openDataset(file, { signal }).then((dataset) => dataset.read({ signal }))
    : receiveTable(file, { signal });
  const table = await reading.catch((cause) => {
    throw new Error(`Cannot read ${file.name} as Parquet or Arrow. ${cause.message}`, { cause });
  });
  tables[side] = table;
  $(`#${side} span`).textContent =
    `${file.name}: ${counted(table.numRows, 'row')}, ${counted(table.numCols, 'column')}`;
  $('#result').hidden = true;
  if (!tables.left || !tables.right) return 'Now choose the other table.';
  const shared = tables.left.schema.names.find((name) => tables.right.schema.names.includes(name));
  $('#keys').replaceChildren();
  addKey(shared, shared);
  $('#options').disabled = false;
  return 'Ready.';
}

async function loadSample(signal) {
  for (const [side, name] of Object.entries({ left: 'flights-3m.parquet', right: 'airports.arrow' }))
    await load(side, new File([await (await fetch(name, { signal })).blob()], name), signal);
  $('#keys').replaceChildren();
  addKey('origin', 'iata');
  return 'Ready.';
}

function runBaseline(inputs, options, signal) {
  signal.throwIfAborted();
  const worker = new Worker('baseline.js', { type: 'module' });
  const streams = inputs.map((table) => sendTable(table, { signal }));
  worker.postMessage({ streams, options }, streams);
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => resolve({ failure: 'its worker stopped.' });
    signal.onabort = () => reject(signal.reason);
  }).finally(() => worker.terminate());
}

/** Shows the Map join's time beside ours. `whole` is ours on the whole tables, which serves if they are small. */
async function compare(whole, options, signal) {
  const inputs = SIDES.map((side) => tables[side].slice(0, COMPARED_ROWS));
  let [ours, scope] = [whole, 'On the whole tables'];
  if (SIDES.some((side) => tables[side].numRows > COMPARED_ROWS)) {
    const start = performance.now();
    const { numRows } = await joinAsync(...inputs, { ...options, signal });
    ours = { numRows, ms: performance.now() - start };
    scope = `On up to ${counted(COMPARED_ROWS, 'row')} of each table`;
  }
  showBaseline(scope, ours, await runBaseline(inputs, options, signal));
}

async function runJoin(signal) {
  const keysOf = (side) => Array.from(document.querySelectorAll(`select.${side}`), (select) => select.value);
  const options = { leftOn: keysOf('left'), rightOn: keysOf('right'), how: $('#how').value };
  $('#result').hidden = true;
  joined = undefined;
  say('Joining…');
  let stats;
  const start = performance.now();
  joined = await joinAsync(tables.left, tables.right, {
    ...options,
    signal,
    onProgress: (done, total) => ($('progress').value = total ? done / total : 1),
    onStats: (found) => (stats = found),
  });
  const ms = performance.now() - start;
  showJoin(joined, stats, ms);

  say('Joined. Now timing the same join in plain JavaScript…');
  $('progress').removeAttribute('value');
  await compare({ numRows: joined.numRows, ms }, options, signal);
  return 'Done.';
}

/** Loads one file into `side`, or two into both sides. */
function take(side, [first, second]) {
  if (!first) return;
  work(async (signal) => {
    if (!second) return load(side, first, signal);
    await load('left', first, signal);
    return load('right', second, signal);
  });
}

for (const side of SIDES) {
  $(`#${side} input`).onchange = ({ target }) => {
    take(side, target.files);
    // So that choosing the same file again reads it again.
    target.value = '';
  };
}
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  take(event.target.closest('.drop')?.id ?? (tables.left ? 'right' : 'left'), event.dataTransfer.files);
};
$('#sample').onclick = () => work(loadSample);
$('#add-key').onclick = () => addKey();
$('#join').onclick = () => work(runJoin);
$('#download').onclick = () => {
  URL.revokeObjectURL($('#download').dataset.url);
  const href = URL.createObjectURL(new Blob([tableToIPC(joined, 'file')]));
  $('#download').dataset.url = href;
  element('a', { href, download: 'joined.arrow' }).click();
};
