// Reading the tablets of an index: by a caller, or by a tablet that needs its part of another table.
import { fail, show } from '../../base/errors.js';
import { BLOCK_BYTES, totalBytes } from '../protocol/blocks.js';
import { type Call, CONNECTIONS, messageBytes } from '../protocol/call.js';
import type { Index } from '../protocol/layout.js';
import type { CursorStub, Page, Read } from '../protocol/messages.js';
import { TurnedAway } from '../protocol/replies.js';
import type { TableLink } from './table-link.js';

/** The share of `maxMemory` that reading one more tablet at once calls for. */
const LANE_BYTES = 4 * BLOCK_BYTES;

/** What to ask of one tablet, or undefined to skip it. It is asked again for the halves of a tablet that has split. */
export type Reader = (index: Index, tablet: number) => Omit<Read, 'version'> | undefined;

/** Whether blocks come in the order of the tablets' ranges, and the most tablets that are read at once. */
export interface Lanes {
  readonly ordered?: boolean;
  readonly width?: number;
}

async function open(call: Call, link: TableLink, name: string, read: Read): Promise<[Page, CursorStub?]> {
  const fix = 'Send fewer columns, or make it a sharded table.';
  const right = read.join?.right ?? read.query?.tables.flat() ?? [];
  call.count({ bytesSent: messageBytes(right, 'The right side', fix) });
  return call.ask(link.namespace, name, async (tablet, terms) => {
    const reply = await tablet.read(terms, read);
    // This also catches a reply that comes after the caller has stopped waiting.
    if ('value' in reply && reply.value[1]) call.hold(reply.value[1]);
    return reply;
  });
}

/** The blocks of one tablet. Once its read has begun, the tablet keeps them until the end, even if it is split. */
async function* readTablet(
  call: Call,
  link: TableLink,
  index: Index,
  tablet: number,
  reader: Reader,
): AsyncGenerator<Uint8Array> {
  const read = reader(index, tablet);
  if (!read) return;
  const retry = link.retrier(call);
  let opened: [Page, CursorStub?] | undefined;
  while (!opened) {
    try {
      opened = await open(call, link, index.tablets[tablet], { ...read, version: index.version });
    } catch (error) {
      if (!(error instanceof TurnedAway)) throw error;
      const newer = (await retry(index.version)).indexes.find((other) => other.is(index));
      if (!newer) fail('SOURCE_CHANGED', `The index ${show(index.name)} was dropped during the read. Read again.`);
      if (newer.version === index.version) continue;
      for (const successor of newer.successors(index, tablet)) yield* readTablet(call, link, newer, successor, reader);
      return;
    }
  }
  let [page, cursor] = opened;
  opened = undefined;
  const lease = call.scope.child();
  for (;;) {
    const bytesReceived = totalBytes(page.blocks);
    call.count({ bytesReceived });
    lease.hold(bytesReceived, 'A page of the result');
    yield* page.blocks;
    lease.close();
    if (page.done) break;
    page = await call.receive(() => (cursor as CursorStub).next());
  }
  if (cursor) call.drop(cursor);
  // What a tablet received came from other tablets.
  call.count({ ...page.stats, bytesSent: page.stats.bytesReceived, bytesReceived: 0 });
}

/**
 * The blocks of an index's tablets, a few of which are read at once: in the order of their ranges, or else as they come.
 * No tablet is more than a page ahead of the consumer. Closing `call` ends whatever is in flight.
 */
export async function* readIndex(
  call: Call,
  link: TableLink,
  index: Index,
  reader: Reader,
  { ordered = false, width = CONNECTIONS }: Lanes = {},
): AsyncGenerator<Uint8Array> {
  interface Lane {
    readonly blocks: AsyncGenerator<Uint8Array>;
    next?: IteratorResult<Uint8Array>;
  }
  const lanes: Lane[] = [];
  const most = Math.max(1, Math.min(width, CONNECTIONS, Math.floor(call.budget.maxMemory / LANE_BYTES)));
  let failure: { error: unknown } | undefined;
  let wake = (): void => {};
  const advance = (lane: Lane): void => {
    lane.next = undefined;
    lane.blocks
      .next()
      .then(
        (next) => {
          lane.next = next;
        },
        (error) => {
          failure ??= { error };
        },
      )
      .then(() => wake());
  };
  for (let started = 0; started < index.tablets.length || lanes.length > 0; ) {
    if (failure) throw failure.error;
    while (started < index.tablets.length && lanes.length < most) {
      lanes.push({ blocks: readTablet(call, link, index, started++, reader) });
      advance(lanes[lanes.length - 1]);
    }
    const lane = ordered ? lanes[0] : lanes.find(({ next }) => next);
    const next = lane?.next;
    if (!next) {
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    } else if (next.done) lanes.splice(lanes.indexOf(lane), 1);
    else {
      advance(lane);
      // The lane goes to the back, so that a quick tablet does not leave the others idle.
      if (!ordered) lanes.push(...lanes.splice(lanes.indexOf(lane), 1));
      yield next.value;
    }
  }
}
