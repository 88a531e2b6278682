import { cast, joinAsync } from 'arrow-join';
import { compare } from './compare.js';
import { kindOf, readTable, writeTable } from './files.js';
import { addKey, chosenKeys, findMismatch, SIDES, showKeys, unchosen } from './keys.js';
import { $, element, say, showComparison, showInput, showJoin } from './view.js';
import { isEncodingError, whyNotJoined, whyUnreadable } from './words.js';

const SAMPLE = { files: { left: 'flights-3m.parquet', right: 'airports.csv' }, keys: [['origin', 'iata']] };
const ENCODINGS = { 'Windows (Western)': 'windows-1252', 'UTF-16': 'utf-16le' };

/** The `{ name, table }` on each side. */
const inputs = {};
/** The join that is shown. It goes when anything that it was made from changes. */
let result;
let downloadUrl;

const tables = () => SIDES.map((side) => inputs[side].table);

/** A failure that is ready to be shown, with the buttons that might fix it. */
class Problem extends Error {
  constructor(message, offers = []) {
    super(message);
    this.offers = offers;
  }
}

function lock(isLocked) {
  $('#inputs').disabled = isLocked;
  $('#result').disabled = isLocked;
  $('#cancel').disabled = !isLocked;
}

/** Runs one job at a time, with the controls locked and Cancel live. Focus then goes back to where it was. */
async function work(job) {
  if ($('#inputs').disabled) return;
  const controller = new AbortController();
  const focused = document.activeElement;
  $('#cancel').onclick = () => controller.abort();
  lock(true);
  $('#cancel').focus({ preventScroll: true });
  $('progress').removeAttribute('value');
  try {
    say(await job(controller.signal));
  } catch (error) {
    if (controller.signal.aborted) say('Cancelled.');
    else say(error.message, 'error', error.offers);
  }
  lock(false);
  // An offer's button is gone once it has been pressed.
  const fallback = $('#offers button') ?? ($('#options').hidden ? $('#left input') : $('#join'));
  (focused.isConnected && focused !== document.body ? focused : fallback).focus({ preventScroll: true });
  if ($('#status.error')) $('#activity').scrollIntoView({ block: 'nearest' });
}

function dropResult() {
  result = undefined;
  URL.revokeObjectURL(downloadUrl);
  $('#result').hidden = true;
}

function nextStep() {
  if (!inputs.left || !inputs.right) return 'Now choose the other table.';
  return unchosen() ? 'Choose the column to match in each table.' : 'Ready.';
}

/** Puts new tables on one side or both, keeping each key for as long as its column exists. */
function replaceInputs(replacements, keys = chosenKeys()) {
  Object.assign(inputs, replacements);
  for (const [side, input] of Object.entries(replacements)) showInput(side, input);
  dropResult();
  if (inputs.left && inputs.right) {
    showKeys(tables(), keys);
    $('#options').hidden = false;
  }
}

/** Reads `files`, by side. Nothing is replaced unless all of them can be read. */
async function load(files, signal, { keys, encodings = {} } = {}) {
  const loaded = {};
  for (const [side, file] of Object.entries(files)) {
    say(`Reading ${file.name}…`);
    const kind = await kindOf(file);
    try {
      loaded[side] = { name: file.name, table: await readTable(file, kind, { signal, encoding: encodings[side] }) };
    } catch (error) {
      const offers = Object.entries(isEncodingError(error) ? ENCODINGS : {}).map(([label, encoding]) => ({
        label: `Read it as ${label}`,
        onclick: () => work((signal) => load(files, signal, { keys, encodings: { ...encodings, [side]: encoding } })),
      }));
      throw new Problem(`Cannot read ${file.name} as ${kind}. ${whyUnreadable(error, kind)}`, offers);
    }
  }
  replaceInputs(loaded, keys);
  return nextStep();
}

async function loadSample(signal) {
  say('Fetching the sample…');
  const files = {};
  for (const [side, name] of Object.entries(SAMPLE.files)) {
    const blob = await fetch(name, { signal })
      .then((response) => response.ok && response.blob())
      .catch(() => undefined);
    if (!blob) throw new Problem(`Cannot fetch ${name}, so nothing was changed. Check the connection and try again.`);
    files[side] = new File([blob], name);
  }
  return load(files, signal, { keys: SAMPLE.keys });
}

/** Gives one key the `types` that were offered, and joins again. */
function convertAndJoin(names, types, signal) {
  const index = types.findIndex(Boolean);
  const side = SIDES[index];
  try {
    const table = cast(inputs[side].table, { [names[index]]: types[index] }, { signal });
    replaceInputs({ [side]: { ...inputs[side], table } });
  } catch (error) {
    if (error.code !== 'TYPE_MISMATCH') throw error;
    throw new Problem(`Some values of the ${side} "${names[index]}" cannot be converted, so nothing was changed.`);
  }
  return runJoin(signal);
}

function checkKeys(keys) {
  if (unchosen()) throw new Problem(nextStep());
  const { names, message, conversions } = findMismatch(tables(), keys) ?? {};
  if (!message) return;
  const offerOf = ({ label, types }) => ({
    label,
    onclick: () => work((signal) => convertAndJoin(names, types, signal)),
  });
  throw new Problem(message, conversions.map(offerOf));
}

async function runJoin(signal) {
  const keys = chosenKeys();
  dropResult();
  checkKeys(keys);
  say('Joining…');
  const [leftOn, rightOn] = SIDES.map((_, i) => keys.map((names) => names[i]));
  const options = { leftOn, rightOn, how: $('#how').value };
  let stats;
  const start = performance.now();
  const table = await joinAsync(...tables(), {
    ...options,
    signal,
    threads: Number($('#threads').value) || 'auto',
    onProgress: (done, total) => ($('progress').value = total ? done / total : 1),
    onStats: (found) => (stats = found),
  }).catch((error) => {
    throw new Problem(whyNotJoined(error));
  });
  result = { table, options, stats, ms: performance.now() - start, names: SIDES.map((side) => inputs[side].name) };
  showJoin(result);
  return 'Done.';
}

async function runComparison(signal) {
  say('Timing the same join in plain JavaScript…');
  showComparison(await compare(tables(), result.options, signal));
  return 'Done.';
}

async function download(extension, signal) {
  const name = `joined.${extension}`;
  say(`Writing ${name}…`);
  const blob = await writeTable(result.table, extension, signal).catch(() => {
    throw new Problem(`Cannot write these rows as ${name}. Try another kind of file.`);
  });
  URL.revokeObjectURL(downloadUrl);
  downloadUrl = URL.createObjectURL(blob);
  element('a', { href: downloadUrl, download: name }).click();
  return `Downloaded ${name}.`;
}

/** Loads one file into `side`, or two into both sides. */
function take(side, [first, second]) {
  if (first) work((signal) => load(second ? { left: first, right: second } : { [side]: first }, signal));
}

function onOptionsChanged() {
  dropResult();
  say(nextStep());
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
  take(event.target.closest('.side')?.id ?? (inputs.left ? 'right' : 'left'), event.dataTransfer.files);
};
$('#sample').onclick = () => work(loadSample);
$('#options').onchange = onOptionsChanged;
$('#add-key').onclick = () => {
  addKey(tables()).querySelector('select').focus();
  onOptionsChanged();
};
$('#join').onclick = () => work(runJoin);
$('#compare').onclick = () => work(runComparison);
for (const button of $('#downloads').children) button.onclick = () => work((signal) => download(button.value, signal));
