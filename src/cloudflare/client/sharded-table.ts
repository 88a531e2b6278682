import type { RecordBatch } from 'apache-arrow/recordbatch';
import type { Schema } from 'apache-arrow/schema';
import { Budget } from '../../base/budget.js';
import { fail, show } from '../../base/errors.js';
import { LIMIT_RULES, type Limits } from '../../base/limits.js';
import { CALLBACK, checkOptions, checkValue, NAMES, oneOf, type Rule, TEXT, TEXT_LIST } from '../../base/options.js';
import { SCHEMA, type TableLike } from '../../column/table/table-like.js';
import { Decoder } from '../../io/ipc/decoder.js';
import { Repacker } from '../../io/ipc/repacker.js';
import { type JoinOptions, KEY_RULES, keyNames, NAMING_RULES } from '../../join/options.js';
import { inputOf } from '../../memory-table/input.js';
import { RANGES, type RangeRouter } from '../../route/range-router.js';
import { BLOCK_BYTES, decodeSchema, encodeSchema } from '../protocol/blocks.js';
import { Call, inParallel } from '../protocol/call.js';
import { BASE, defineIndex } from '../protocol/layout.js';
import { type Change, type JoinShape, type ShardStats, type StoredLayout, TurnedAway } from '../protocol/messages.js';
import type { NamespaceLike } from '../protocol/platform.js';
import { readIndex } from './read-index.js';
import { planGlobalJoin, planRangeJoin, planScan, type ReadPlan } from './read-plan.js';
import { ownerOf, TableLink } from './table-link.js';
import { Insert } from './write.js';

/** The limits of a call that moves rows, and a way to learn what it cost. */
export interface ShardOptions extends Limits {
  /** Called once, when the call has succeeded. */
  onStats?: (stats: ShardStats) => void;
}

/** The size of one tablet. */
export interface TabletInfo {
  /** The name of its index. */
  index: string;
  /** The number of its range in that index. */
  tablet: number;
  /** The rows that it holds. */
  numRows: number;
  /** The bytes of its stored blocks. */
  byteLength: number;
}

const MAX_NAME_LENGTH = 1024;
const NAME: Rule = [
  (value) => typeof value === 'string' && value.length > 0 && value.length <= MAX_NAME_LENGTH,
  `a string of 1 to ${MAX_NAME_LENGTH} characters`,
];
const COLUMNS: Rule = [
  (value) => TEXT_LIST[0](value) && NAMES[0](value) && new Set(value as string[]).size === (value as string[]).length,
  'an array of one or more different column names',
];
const NAMESPACE: Rule = [
  (value) => typeof (value as NamespaceLike | null)?.idFromName === 'function',
  'the Durable Object binding of the Tablet class',
];
const SHARD_RULES = { ...LIMIT_RULES, onStats: CALLBACK };
const JOIN_RULES = {
  ...KEY_RULES,
  how: oneOf('inner', 'left', 'semi', 'anti'),
  ...NAMING_RULES,
  columns: COLUMNS,
  onStats: CALLBACK,
};

type Request = Change extends infer Each
  ? Each extends Change
    ? Omit<Each, 'owner' | 'table' | 'token'>
    : never
  : never;

/** Has a table's owner carry out a change, and returns the new layout. */
async function requestChange(
  namespace: NamespaceLike,
  table: string,
  request: Request,
  limits?: Limits,
): Promise<StoredLayout | undefined> {
  const call = new Call(limits);
  const change = { ...request, owner: ownerOf(namespace, table), table, token: crypto.randomUUID() };
  try {
    return await call.ask(namespace, change.owner.name, (owner, terms) => owner.change(terms, change));
  } catch (error) {
    if (error instanceof TurnedAway) fail('BAD_DATA', `A tablet of ${show(table)} has lost its storage.`);
    if (call.budget.signal?.aborted) {
      new Call(undefined).ask(namespace, change.owner.name, (owner) => owner.cancel(change.token)).catch(() => {});
    }
    throw error;
  }
}

/**
 * A table whose rows are ranged over Durable Objects, with one object for each tablet of each index.
 * A handle holds only the layout, and reloads that when it is stale, so it may be kept between requests.
 */
export class ShardedTable {
  readonly #link: TableLink;

  private constructor(link: unknown) {
    this.#link = link as TableLink;
  }

  /** Makes a table whose first index, `base`, is ranged on `keys`. Without `ranges` it starts as one tablet. */
  static async create(
    namespace: NamespaceLike,
    name: string,
    options: { schema: Schema; keys: string[]; ranges?: RangeRouter } & Limits,
  ): Promise<ShardedTable> {
    checkValue('The namespace', namespace, NAMESPACE);
    checkValue('The name of a table', name, NAME);
    checkOptions('create', options, { schema: SCHEMA, keys: COLUMNS, ranges: RANGES, ...LIMIT_RULES });
    checkValue('The option "schema" of create', options?.schema, SCHEMA);
    checkValue('The option "keys" of create', options.keys, COLUMNS);
    const schema = encodeSchema(options.schema);
    const base = defineIndex(decodeSchema(schema).schema, BASE, options.keys, options.ranges);
    const layout = await requestChange(namespace, name, { kind: 'create', schema, base }, options);
    return new ShardedTable(new TableLink(namespace, name, layout as StoredLayout));
  }

  /** Opens a table that exists. */
  static async open(namespace: NamespaceLike, name: string, options?: Limits): Promise<ShardedTable> {
    checkValue('The namespace', namespace, NAMESPACE);
    checkValue('The name of a table', name, NAME);
    checkOptions('open', options, LIMIT_RULES);
    const { name: owner } = ownerOf(namespace, name);
    const layout = await new Call(options).ask(namespace, owner, (stub, terms) => stub.layout(terms, 0));
    if (!layout) fail('INVALID_ARGUMENT', `There is no table ${show(name)}. Make it with ShardedTable.create.`);
    return new ShardedTable(new TableLink(namespace, name, layout));
  }

  /** The columns. */
  get schema(): Schema {
    return this.#link.layout.empty.schema;
  }

  /**
   * Adds rows to every index. It is atomic on each tablet, and not across them: after a failure, repeat it with the same
   * `id` and rows, which adds only what is missing.
   */
  async insert(rows: TableLike | AsyncIterable<TableLike>, options?: { id?: string } & ShardOptions): Promise<void> {
    checkOptions('insert', options, { id: NAME, ...SHARD_RULES });
    const call = new Call(options);
    await new Insert(call, this.#link, options?.id).run(rows);
    options?.onStats?.(call.stats);
  }

  /** Every row, tablet by tablet in the order of an index's ranges. */
  scan(options?: { columns?: string[]; index?: string } & ShardOptions): AsyncIterable<RecordBatch> {
    checkOptions('scan', options, { columns: COLUMNS, index: TEXT, ...SHARD_RULES });
    const { columns, index: name = BASE } = options ?? {};
    const link = this.#link;
    return this.#read(new Call(options), options, true, async (call) => {
      const layout = link.layout.indexes.some((index) => index.name === name) ? link.layout : await link.reload(call);
      return planScan(call, layout, name, columns);
    });
  }

  /** Joins beside the data, with this table on the left. Rows come in any order. */
  join(
    right: TableLike | ShardedTable,
    options: { how?: 'inner' | 'left' | 'semi' | 'anti' } & ShardOptions &
      Pick<
        JoinOptions,
        'on' | 'leftOn' | 'rightOn' | 'suffix' | 'prefix' | 'clash' | 'indicator' | 'columns' | 'nullsEqual'
      >,
  ): AsyncIterable<RecordBatch> {
    checkOptions('join', options, JOIN_RULES);
    const { how, suffix, prefix, clash, indicator, columns, nullsEqual, on, leftOn, rightOn } = options ?? {};
    const names = keyNames({ on, leftOn, rightOn });
    const shape: JoinShape = {
      leftOn: [...names.left],
      rightOn: [...names.right],
      how,
      suffix,
      prefix,
      clash,
      indicator,
      columns,
      nullsEqual,
    };
    return this.#read(new Call(options), options, false, async (call) =>
      right instanceof ShardedTable
        ? planRangeJoin(call, this.#link, right.#link, shape)
        : planGlobalJoin(call, this.#link.layout, right, shape),
    );
  }

  /** Fills a copy of the table that is ranged on other keys. It appears only once it is complete; inserts wait for it. */
  async addIndex(name: string, options: { keys: string[]; ranges?: RangeRouter } & Limits): Promise<void> {
    checkValue('The name of an index', name, NAME);
    checkOptions('addIndex', options, { keys: COLUMNS, ranges: RANGES, ...LIMIT_RULES });
    checkValue('The option "keys" of addIndex', options?.keys, COLUMNS);
    const ranging = defineIndex(this.schema, name, options.keys, options.ranges);
    this.#link.adopt(await this.#change({ kind: 'addIndex', uid: this.#uid, name, ranging }, options));
  }

  /** Cuts a tablet in two at its median key. Later tablets' numbers rise by one, and inserts into it wait. */
  async splitTablet(tablet: number, options?: { index?: string } & Limits): Promise<void> {
    checkValue('The tablet', tablet, [(value) => Number.isInteger(value) && tablet >= 0, 'a whole number, 0 or more']);
    checkOptions('splitTablet', options, { index: TEXT, ...LIMIT_RULES });
    const index = options?.index ?? BASE;
    this.#link.adopt(await this.#change({ kind: 'split', uid: this.#uid, index, tablet }, options));
  }

  /** The size of each tablet of each index. */
  async tablets(options?: Limits): Promise<TabletInfo[]> {
    checkOptions('tablets', options, LIMIT_RULES);
    const call = new Call(options);
    const link = this.#link;
    const retry = link.retrier(call);
    for (let layout = await link.reload(call); ; layout = await retry(layout.version)) {
      const { indexes, version } = layout;
      const all = indexes.flatMap(({ name: index, tablets }) =>
        tablets.map((name, tablet) => ({ index, tablet, name })),
      );
      const found: TabletInfo[] = [];
      try {
        await inParallel(all, async ({ index, tablet, name }, i) => {
          const { numRows, byteLength } = await call.ask(link.namespace, name, (stub) => stub.size(version));
          found[i] = { index, tablet, numRows, byteLength };
        });
        return found;
      } catch (error) {
        if (!(error instanceof TurnedAway)) throw error;
      }
    }
  }

  /** Deletes the table and all that it stores. Its name is then free. */
  async drop(options?: Limits): Promise<void> {
    checkOptions('drop', options, LIMIT_RULES);
    await this.#change({ kind: 'drop', uid: this.#uid }, options);
  }

  get #uid(): string {
    return this.#link.layout.stored.uid;
  }

  #change(request: Request, limits?: Limits): Promise<StoredLayout | undefined> {
    return requestChange(this.#link.namespace, this.#link.name, request, limits);
  }

  /** Reads by a plan, and gives the tablets' blocks as batches of one schema. */
  async *#read(
    call: Call,
    options: ShardOptions | undefined,
    ordered: boolean,
    plan: (call: Call) => Promise<ReadPlan>,
  ): AsyncGenerator<RecordBatch, void> {
    const { budget } = call;
    try {
      budget.check();
      const { index, reader, empty } = await plan(call);
      const repacker = new Repacker(budget, { blockRows: Infinity, blockBytes: 2 * BLOCK_BYTES }, 'share');
      const packed = [...repacker.push(inputOf(empty.schema, []))];
      for await (const bytes of readIndex(call, this.#link, index, reader, { ordered })) {
        for (const input of new Decoder(new Budget(call.limits)).read(bytes, true))
          packed.push(...repacker.push(input));
        for (const { batch } of [...packed.splice(0), ...repacker.flush()]) {
          call.output.addRows(batch.numRows);
          yield batch;
          budget.check();
        }
      }
      for (const { batch } of repacker.finish()) yield batch;
      options?.onStats?.(call.stats);
    } finally {
      call.close();
    }
  }
}
