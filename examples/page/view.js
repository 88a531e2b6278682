// Draws results. Whatever comes from a file is set as text, never as markup.
import { toRows } from 'arrow-join';
import { counted, typeWords, valueWords } from './words.js';

const FIRST_ROWS = 10;

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Shows a message, and under it a button for each of `offers`, which are `{ label, onclick }`. */
export function say(textContent, className = '', offers = []) {
  Object.assign($('#status'), { textContent, className });
  $('#offers').replaceChildren(
    ...offers.map(({ label, onclick }) => element('button', { type: 'button', onclick }, label)),
  );
}

/** Shows the file on one side, and each of its columns' types. */
export function showInput(side, { name, table }) {
  $(`#${side} span`).textContent = `${name}: ${counted(table.numRows, 'row')}, ${counted(table.numCols, 'column')}`;
  $(`#${side} .columns`).replaceChildren(
    ...table.schema.fields.map(({ name, type }) => element('li', {}, name, ' ', element('small', {}, typeWords(type)))),
  );
}

/** One bar for each of `times`, in milliseconds by name. */
function drawBars(selector, times) {
  const longest = Math.max(...Object.values(times)) || 1;
  const cells = Object.entries(times).flatMap(([name, ms]) => {
    const bar = element('div');
    bar.style.width = `${(100 * ms) / longest}%`;
    return [element('span', {}, name), bar, element('output', {}, `${ms.toFixed(ms < 100 ? 1 : 0)} ms`)];
  });
  $(selector).replaceChildren(...cells);
}

function cell(value, type) {
  return value === null ? element('td', { className: 'null' }, 'null') : element('td', {}, valueWords(value, type));
}

/** Columns are read by their place, since two may have one name. */
function showRows(table) {
  const { fields } = table.schema;
  const columns = fields.map((_, i) => toRows({ value: table.getChildAt(i).slice(0, FIRST_ROWS) }));
  const heads = fields.map(({ name, type }) =>
    element('th', {}, element('span', {}, name), element('small', {}, typeWords(type))),
  );
  $('table').replaceChildren(
    element('tr', {}, ...heads),
    ...columns[0].map((_, row) => element('tr', {}, ...fields.map(({ type }, i) => cell(columns[i][row].value, type)))),
  );
  const shown = table.numRows > FIRST_ROWS ? `The first ${FIRST_ROWS} of ` : '';
  $('#count').textContent = shown + counted(table.numRows, 'row');
}

/** Shows a result, and says what it is of. */
export function showJoin({ table, names, options: { leftOn, rightOn, how }, stats, ms }) {
  const { strategy, build, partitions, threads, peakMemory, ms: phases } = stats;
  const keys = leftOn.map((name, i) => `${name} = ${rightOn[i]}`);
  $('#subject').textContent = `The ${how} join of ${names.join(' with ')}, where ${keys.join(' and ')}.`;
  showRows(table);
  $('#plan').textContent =
    `Strategy: ${strategy}, built on the ${build}, ${counted(partitions, 'partition')}, ` +
    `${counted(threads, 'thread')}, ${Math.ceil(peakMemory / 2 ** 20)} MiB at most.`;
  drawBars('#phases', phases);
  $('#time').textContent = `Joined in ${ms.toFixed(0)} ms`;
  $('#times').replaceChildren();
  $('#comparison').textContent = 'See how long the same join takes on a JavaScript Map. It stops within a few seconds.';
  $('#result').hidden = false;
}

export function showComparison({ rows, ours, theirs }) {
  const scope = rows ? `On up to ${counted(rows, 'row')} of each table` : 'On the whole tables';
  let outcome = theirs.failure;
  $('#times').replaceChildren();
  if (!outcome && theirs.numRows !== ours.numRows) {
    outcome = `found ${counted(theirs.numRows, 'row')} and not ${ours.numRows.toLocaleString('en-US')}, so it is not timed`;
  } else if (!outcome) {
    drawBars('#times', { 'arrow-join': ours.ms, 'Map join': theirs.ms });
    const pace = theirs.ms > ours.ms ? `took ${(theirs.ms / ours.ms).toFixed(1)} times as long` : 'was quicker';
    outcome = `${pace}. Each ran once, on one thread`;
  }
  $('#comparison').textContent = `${scope}, a join on a JavaScript Map ${outcome}.`;
}
