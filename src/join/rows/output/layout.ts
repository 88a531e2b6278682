// Where each property of the two sides goes in an output row.

import { type Copy, copyOf, MAX_TEMPLATE_WIDTH, MAX_TEMPLATES, makeTemplate } from '../../../column/plain/template.js';
import type { NamingOptions } from '../../options.js';
import { nameOutput } from '../../output/names.js';
import type { Row } from '../match/keys.js';

/** A shorter output gains too little from a template to take one of the few that there can be. */
const TEMPLATE_ROWS = 32;

/** Everything that decides a layout. */
export interface LayoutRequest extends Omit<NamingOptions, 'columns'> {
  readonly left: readonly string[];
  readonly right: readonly string[];
  /** The keys that become one property, pair by pair. */
  readonly leftKeys: readonly string[];
  readonly rightKeys: readonly string[];
}

/** One side's properties, and the name of each in the output: undefined for one that is left out. */
export class SideLayout {
  readonly names: readonly string[];
  readonly outputNames: (string | undefined)[];
  /** The same for a template. Empty if the layout has none. */
  readonly copies: Copy[] = [];
  #renamed: Map<string, string | undefined> | undefined;

  constructor(names: readonly string[]) {
    this.names = names;
    this.outputNames = names.map(() => undefined);
  }

  /** The output's name for a property that is number `index` in its row. */
  outputName(name: string, index: number): string | undefined {
    if (index < this.names.length && name === this.names[index]) return this.outputNames[index];
    this.#renamed ??= new Map(this.names.map((each, i) => [each, this.outputNames[i]]));
    return this.#renamed.get(name);
  }
}

/** The properties of an output row. */
export class Layout {
  readonly request: LayoutRequest;
  /** The most properties in a row. */
  readonly width: number;
  readonly left: SideLayout;
  readonly right: SideLayout;
  /** In a row with no left side, the left's keys that take a right key's value. */
  readonly coalesced: { readonly name: string; readonly rightKey: string }[] = [];
  readonly template: Row | undefined;
  readonly templateNumber: number;

  constructor(request: LayoutRequest, templateNumber: number) {
    const { left, right, leftKeys, rightKeys } = request;
    const output = nameOutput(left, right, (index) => !rightKeys.includes(right[index]), request);
    this.request = request;
    this.left = new SideLayout(left);
    this.right = new SideLayout(right);
    this.width = output.length;
    this.templateNumber = templateNumber;
    if (templateNumber >= 0 && output.length <= MAX_TEMPLATE_WIDTH) {
      this.template = makeTemplate(output.map(({ name }) => name));
    }
    for (const { name, side, index } of output) {
      if (side === 'indicator') continue;
      const { names, outputNames, copies } = side === 'left' ? this.left : this.right;
      outputNames[index] = name;
      if (this.template) copies.push(copyOf(names[index], name));
      const key = side === 'left' ? leftKeys.indexOf(name) : -1;
      if (key >= 0) this.coalesced.push({ name, rightKey: rightKeys[key] });
    }
  }
}

/** The layouts that have a template. They hold names, and no values. */
const kept: Layout[] = [];

function sameNames(a: readonly string[], b: readonly string[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

function sameRequest(a: LayoutRequest, b: LayoutRequest): boolean {
  return (
    sameNames(a.left, b.left) &&
    sameNames(a.right, b.right) &&
    sameNames(a.leftKeys, b.leftKeys) &&
    sameNames(a.rightKeys, b.rightKeys) &&
    a.suffix === b.suffix &&
    a.prefix === b.prefix &&
    a.clash === b.clash &&
    a.indicator === b.indicator
  );
}

/** The layout for a request. `uniformRows` is the length of an output whose rows all have the same properties, or 0. */
export function layoutFor(request: LayoutRequest, uniformRows: number): Layout {
  if (uniformRows === 0) return new Layout(request, -1);
  for (const layout of kept) if (sameRequest(layout.request, request)) return layout;
  const layout = new Layout(request, uniformRows >= TEMPLATE_ROWS && kept.length < MAX_TEMPLATES ? kept.length : -1);
  if (layout.template) kept.push(layout);
  return layout;
}
