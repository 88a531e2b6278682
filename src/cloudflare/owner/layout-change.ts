// Carries out a change of layout.
//
//   begin     note the change, and set an alarm              a crash from here on undoes it
//   build     make the new tablets, and fill them from the old, which stop taking writes
//   decide    note the new layout                            a crash from here on finishes it
//   release   tell the old tablets, which now turn away older layouts
//   publish   hand out the new layout
//
// Publishing comes last, so that no tablet serves the old layout once a write has gone by the new one.
import { asFarAsAllowed, Call, OutOfRequests } from '../protocol/call.js';
import type { CopyPosition, Ranging, Release, Start } from '../protocol/messages.js';
import type { Build, OwnerState, PendingChange } from './state.js';
import { reachAll, STEP_PATIENCE_MS, type Turn } from './turn.js';

/** How long one try at ending a change waits for a tablet. Inserts that were turned away wait as long. */
const RELEASE_PATIENCE_MS = 10_000;
/** The tablets copied at once. They may share one isolate's memory. */
const PARALLEL_COPIES = 3;

function startOf({ address: owner, table, epoch }: OwnerState, { next, origin }: Build, name: string): Start {
  const growth = next?.tabletBytes
    ? { owner, table: table as string, uid: next.uid, name, bytes: next.tabletBytes }
    : undefined;
  return { version: next?.version ?? 0, origin, epoch, growth };
}

/** Makes and fills tablets, as far as the invocation's subrequests go. Returns what is left to do, if anything is. */
async function fillTargets(call: Call, { record, namespace }: Turn, build: Build): Promise<Build | undefined> {
  const state = record.get() as OwnerState;
  const { sources, targets, retire } = state.pending as PendingChange;
  const unstarted = await asFarAsAllowed(build.unstarted, (i) =>
    call.ask(namespace, targets[i], (tablet) => tablet.start(startOf(state, build, targets[i]))),
  );
  if (unstarted.length > 0) return { ...build, unstarted };
  const positions = [...build.positions];
  const copyAll = async (i: number): Promise<void> => {
    const source = retire ? undefined : i;
    const step = { ...(build.copy as Ranging), change: state.change, owner: state.address, targets, source };
    while (positions[i]) {
      const after = positions[i] as CopyPosition;
      const next = await call.ask(namespace, sources[i], (tablet, terms) => tablet.copy(terms, { ...step, after }));
      positions[i] = next ?? null;
    }
  };
  const uncopied = await asFarAsAllowed([...positions.keys()], copyAll, PARALLEL_COPIES);
  return uncopied.length > 0 ? { ...build, unstarted, positions } : undefined;
}

/** Builds and decides the pending change. Out of subrequests, it pauses. After any other failure it is left to be undone. */
export async function buildChange(turn: Turn, build: Build, signal: AbortSignal): Promise<void> {
  const { record, allowance } = turn;
  const pending = { ...(record.get()?.pending as PendingChange), paused: undefined };
  record.update({ pending });
  const timeout = Math.max(0, (build.expires ?? Infinity) - Date.now());
  const call = new Call({ timeout, maxMemory: build.maxMemory ?? Infinity, signal }, STEP_PATIENCE_MS, allowance);
  try {
    const paused = await fillTargets(call, turn, build);
    call.budget.check();
    record.update({ pending: paused ? { ...pending, paused } : { ...pending, next: build.next } });
    if (paused) throw new OutOfRequests();
  } finally {
    call.close();
  }
}

/** Releases and publishes a decided change, and undoes any other. It may be repeated. */
export async function endChange(turn: Turn): Promise<void> {
  const { record, journal, namespace } = turn;
  const state = record.get() as OwnerState;
  const pending = state.pending as PendingChange;
  const { change } = state;
  const { next, retire, token } = pending;
  const decided = next !== undefined;
  const releases = new Map<string, Release>();
  for (const name of pending.sources)
    releases.set(name, decided ? { change, version: next?.version, retire } : { change });
  for (const name of decided ? [] : pending.targets) releases.set(name, { change, retire: true });
  await reachAll(
    turn,
    RELEASE_PATIENCE_MS,
    [...releases.keys()],
    (call, name) => call.ask(namespace, name, (tablet) => tablet.release(releases.get(name) as Release)),
    (left) => {
      const [sources, targets] = [pending.sources, pending.targets].map((names) =>
        names.filter((name) => left.has(name)),
      );
      record.update({ pending: { ...pending, sources, targets } });
    },
  );
  const layout = decided ? next : state.layout;
  if (!layout) return record.erase();
  record.transaction(() => {
    if (decided && token) journal.claim(token, { digest: null, epoch: change, removed: null }, false);
    record.update({ layout, pending: undefined });
  });
}
