// The four kinds of output: merged rows, rows from `select`, rows with their matches nested, and the left's own rows.

import { addProperty, cloneTemplate, copyProperties } from '../../../column/plain/template.js';
import { type RowBudget, STEP_ROWS } from '../budget.js';
import { propertyOf, type Row } from '../match/keys.js';
import type { Pairs } from '../match/pairs.js';
import type { Layout, SideLayout } from './layout.js';
import { STEP_PROPERTIES } from './properties.js';

/** Adds the properties that a row has, or with no row a null for each property of its side. */
function addSide(merged: Row, row: Row | null, side: SideLayout): void {
  if (row === null) {
    for (const name of side.outputNames) if (name !== undefined) addProperty(merged, name, null);
    return;
  }
  let index = 0;
  for (const name in row) {
    // biome-ignore lint/suspicious/noPrototypeBuiltins: inside for-in, V8 compiles this form away, and Object.hasOwn not
    if (!Object.prototype.hasOwnProperty.call(row, name)) continue;
    const outputName = side.outputName(name, index++);
    if (outputName !== undefined) addProperty(merged, outputName, row[name]);
  }
}

function mergeRow(left: Row | null, right: Row | null, layout: Layout): Row {
  if (layout.template === undefined) {
    const merged = {};
    addSide(merged, left, layout.left);
    addSide(merged, right, layout.right);
    return merged;
  }
  const clone = cloneTemplate(layout.template, layout.templateNumber);
  if (left !== null) copyProperties(clone, left, layout.left.copies);
  if (right !== null) copyProperties(clone, right, layout.right.copies);
  return clone;
}

/** How many rows of `width` properties are made between two checks of the limits. */
function stepRowsFor(width: number): number {
  return Math.min(STEP_ROWS, Math.ceil(STEP_PROPERTIES / (width + 1)));
}

/** A new object for each pair, with the properties of both. With no `right`, it has the left's alone. */
export function mergeRows(
  left: readonly Row[],
  right: readonly Row[] | undefined,
  { left: leftRows, right: rightRows }: Pairs,
  layout: Layout,
  budget: RowBudget,
): Row[] {
  const { indicator } = layout.request;
  const output: Row[] = new Array(leftRows.length);
  const stepRows = stepRowsFor(layout.width);
  for (let at = 0; at < leftRows.length; ) {
    for (const end = budget.step(at, leftRows.length, stepRows); at < end; at++) {
      const ours = leftRows[at] < 0 ? null : left[leftRows[at]];
      const theirs = right === undefined || rightRows[at] < 0 ? null : right[rightRows[at]];
      const merged = mergeRow(ours, theirs, layout);
      if (ours === null) {
        for (const { name, rightKey } of layout.coalesced) merged[name] = propertyOf(theirs as Row, rightKey) ?? null;
      }
      if (indicator !== undefined) {
        addProperty(merged, indicator, ours === null ? 'right' : rightRows[at] < 0 ? 'left' : 'both');
      }
      output[at] = merged;
    }
  }
  return output;
}

/** What `select` makes of each pair. With no `right`, its second argument is always null. */
export function selectRows(
  left: readonly Row[],
  right: readonly Row[] | undefined,
  { left: leftRows, right: rightRows }: Pairs,
  select: (left: Row | null, right: Row | null) => unknown,
  budget: RowBudget,
): unknown[] {
  const output: unknown[] = new Array(leftRows.length);
  for (let at = 0; at < leftRows.length; ) {
    for (const end = budget.step(at, leftRows.length); at < end; at++) {
      const ours = leftRows[at];
      const theirs = rightRows[at];
      output[at] = select(ours < 0 ? null : left[ours], right === undefined || theirs < 0 ? null : right[theirs]);
    }
  }
  return output;
}

/** A copy of each left row of the pairs, with its matches as one more property: an array, unless `single`. */
export function nestRows(
  left: readonly Row[],
  right: readonly Row[],
  { left: leftRows, right: rightRows }: Pairs,
  layout: Layout,
  name: string,
  single: boolean,
  budget: RowBudget,
): Row[] {
  const output: Row[] = [];
  const stepRows = stepRowsFor(layout.width);
  let matches: Row[] = [];
  for (let at = 0; at < leftRows.length; ) {
    for (const end = budget.step(at, leftRows.length, stepRows); at < end; at++) {
      const match = rightRows[at] < 0 ? null : right[rightRows[at]];
      if (at > 0 && leftRows[at] === leftRows[at - 1]) {
        matches.push(match as Row);
        continue;
      }
      if (!single) matches = match === null ? [] : [match];
      const nested = mergeRow(left[leftRows[at]], null, layout);
      addProperty(nested, name, single ? match : matches);
      output.push(nested);
    }
  }
  return output;
}

/** The left rows of the pairs, themselves. */
export function pickRows(left: readonly Row[], { left: leftRows }: Pairs): Row[] {
  const output: Row[] = new Array(leftRows.length);
  for (let at = 0; at < leftRows.length; at++) output[at] = left[leftRows[at]];
  return output;
}
