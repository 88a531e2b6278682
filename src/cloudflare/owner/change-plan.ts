// What each kind of change does to a layout. The owner carries out the plan.
import { fail, show } from '../../base/errors.js';
import { RangeRouter } from '../../route/range-router.js';
import { checkSameTable } from '../client/table-link.js';
import type { Call } from '../protocol/call.js';
import { BASE, checkTablets, Layout } from '../protocol/layout.js';
import type { Change, LayoutRequest, Ranging, StoredIndex, StoredLayout } from '../protocol/messages.js';
import type { NamespaceLike } from '../protocol/platform.js';

/** A row of SQLite may have 2 MB, and holds two layouts during a change. */
const MAX_LAYOUT_BYTES = 800_000;

/** The tablets that a change touches, and the layout that it leads to. */
export interface ChangePlan {
  /** Null where the table is dropped. */
  readonly next: StoredLayout | null;
  /** The tablets that exist, and whether they leave the table. */
  readonly sources: readonly string[];
  readonly retire: boolean;
  /** The tablets to make, and how the sources' rows are shared among them. */
  readonly targets: readonly string[];
  readonly copy?: Ranging;
  readonly origin?: Ranging;
}

/** Names that no tablet has had, so that a late message for an abandoned one can do no harm. */
function freshTablets(uid: string, change: number, { ranges }: Ranging): string[] {
  return Array.from({ length: RangeRouter.fromJSON(ranges).size }, (_, i) => `tablet ${uid} ${change}.${i}`);
}

function withIndexes(layout: StoredLayout, indexes: StoredIndex[]): StoredLayout {
  return { ...layout, version: layout.version + 1, indexes };
}

async function planSplit(
  call: Call,
  namespace: NamespaceLike,
  { index: name, tablet }: { index: string; tablet: number },
  layout: StoredLayout,
  number: number,
): Promise<ChangePlan> {
  const { keys, ranges, tablets } = new Layout(layout).index(name);
  const what = `tablet ${tablet} of the index ${show(name)}`;
  if (tablet >= tablets.length) fail('INVALID_ARGUMENT', `There is no ${what}, whose last is ${tablets.length - 1}.`);
  checkTablets(tablets.length + 1);
  const place = layout.indexes.findIndex((index) => index.name === name);
  const stored = layout.indexes[place];
  const ranging = { keys, ranges: stored.ranges };
  const copy = await call.ask(namespace, tablets[tablet], (source, terms) => source.median(terms, ranging));
  if (!copy) fail('INVALID_ARGUMENT', `Cannot split ${what}: it has no rows, or they all have one key, or nearly all.`);
  const targets = freshTablets(layout.uid, number, copy);
  const [median] = RangeRouter.fromJSON(copy.ranges).space.keys;
  const index = {
    ...stored,
    ranges: ranges.splitAt(median).toJSON(),
    tablets: tablets.toSpliced(tablet, 1, ...targets),
  };
  const next = withIndexes(layout, layout.indexes.with(place, index));
  return { next, sources: [tablets[tablet]], retire: true, targets, copy, origin: stored.origin };
}

async function plan(
  call: Call,
  namespace: NamespaceLike,
  change: Change<LayoutRequest>,
  layout: StoredLayout | undefined,
  number: number,
): Promise<ChangePlan> {
  if (change.kind === 'create') {
    if (layout) fail('INVALID_ARGUMENT', `The table ${show(change.table)} exists already. Open it, or drop it first.`);
    const uid = crypto.randomUUID();
    const targets = freshTablets(uid, number, change.base);
    const indexes = [{ name: BASE, ...change.base, tablets: targets }];
    const { schema, tabletBytes } = change;
    return { next: { uid, version: 1, schema, indexes, tabletBytes }, sources: [], retire: false, targets };
  }
  checkSameTable(change.table, change.uid, layout);
  if (change.kind === 'split') return planSplit(call, namespace, change, layout, number);
  if (change.kind === 'grow') {
    const index = layout.indexes.find(({ tablets }) => tablets.includes(change.name));
    if (!index) fail('INVALID_ARGUMENT', 'The tablet is not part of the table.');
    return planSplit(
      call,
      namespace,
      { index: index.name, tablet: index.tablets.indexOf(change.name) },
      layout,
      number,
    );
  }
  if (change.kind === 'dropIndex') {
    const { name, tablets } = new Layout(layout).index(change.name);
    if (name === BASE) fail('INVALID_ARGUMENT', `The index "${BASE}" cannot be dropped. To erase the table, use drop.`);
    const others = layout.indexes.filter((index) => index.name !== name);
    return { next: withIndexes(layout, others), sources: tablets, retire: true, targets: [] };
  }
  if (change.kind === 'drop') {
    return { next: null, sources: layout.indexes.flatMap(({ tablets }) => tablets), retire: true, targets: [] };
  }
  const { name, ranging } = change;
  if (layout.indexes.some((index) => index.name === name)) {
    fail('INVALID_ARGUMENT', `The table ${show(change.table)} has an index ${show(name)} already.`);
  }
  const [{ keys, ranges, tablets: sources }] = layout.indexes;
  const origin = { keys, ranges };
  const targets = freshTablets(layout.uid, number, ranging);
  const next = withIndexes(layout, [
    ...layout.indexes,
    { name, ...ranging, tablets: targets, origin, added: layout.version + 1 },
  ]);
  return { next, sources, retire: false, targets, copy: ranging, origin };
}

/** Plans change number `number` to a layout, or refuses it. */
export async function planChange(
  call: Call,
  namespace: NamespaceLike,
  change: Change<LayoutRequest>,
  layout: StoredLayout | undefined,
  number: number,
): Promise<ChangePlan> {
  const planned = await plan(call, namespace, change, layout, number);
  if (new TextEncoder().encode(JSON.stringify(planned.next)).length <= MAX_LAYOUT_BYTES) return planned;
  return fail(
    'LIMIT_EXCEEDED',
    `The schema and boundaries of ${show(change.table)} would pass ${MAX_LAYOUT_BYTES} bytes.`,
  );
}
