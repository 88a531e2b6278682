// Draws results. Whatever comes from a file is set as text, never as markup.
import { toRows } from 'arrow-join';

const FIRST_ROWS = 10;

export const $ = (selector) => document.querySelector(selector);
export const counted = (count, noun) => `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function say(textContent, className = '') {
  Object.assign($('#status'), { textContent, className });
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

function cell(value) {
  if (value === null) return element('td', { className: 'null' }, 'null');
  return element('td', {}, typeof value === 'object' ? JSON.stringify(value) : `${value}`);
}

export function showJoin(table, { strategy, build, partitions, threads, peakMemory, ms: phases }, ms) {
  const { names } = table.schema;
  $('table').replaceChildren(
    element('tr', {}, ...names.map((name) => element('th', {}, name))),
    ...toRows(table.slice(0, FIRST_ROWS)).map((row) => element('tr', {}, ...names.map((name) => cell(row[name])))),
  );
  const shown = table.numRows > FIRST_ROWS ? `The first ${FIRST_ROWS} of ` : '';
  $('#count').textContent = shown + counted(table.numRows, 'row');
  $('#plan').textContent =
    `Strategy: ${strategy}, built on the ${build}, ${counted(partitions, 'partition')}, ` +
    `${counted(threads, 'thread')}, ${Math.ceil(peakMemory / 2 ** 20)} MiB at most.`;
  drawBars('#phases', phases);
  $('#time').textContent = `Joined in ${ms.toFixed(0)} ms`;
  $('#times').replaceChildren();
  $('#comparison').textContent = '';
  $('#result').hidden = false;
}

export function showBaseline(scope, { numRows, ms }, baseline) {
  if (baseline.failure) {
    $('#comparison').textContent = `The Map join cannot join these tables: ${baseline.failure}`;
  } else if (baseline.numRows !== numRows) {
    $('#comparison').textContent =
      `The Map join found other rows: it compares keys as JavaScript values, so 1 is not 1n.`;
  } else {
    drawBars('#times', { 'arrow-join': ms, 'Map join': baseline.ms });
    $('#comparison').textContent =
      `${scope}, a join on a JavaScript Map took ${(baseline.ms / ms).toFixed(1)} times as long. Each ran once.`;
  }
}
