// Counts and lists the right intervals that each left row meets.
//
// Two searches describe a left row. `begun` intervals start before it ends, and `ended` of those end before it starts.
// So it has `begun - ended` matches: those of the first `begun`, by start, whose rank by end is at least `ended`.
//
//   nodes   one that ends after all others, and then one for each interval, in the order of their starts
//   node    four u32: its rank by end | its row | its parent | the greatest rank between it and its parent
//   jumps   a u32 for each node, going backward from just before the nodes
//
// A node's parent is the nearest node before it that ends later, so going to the parent passes only intervals that
// have ended too. Its jump is an ancestor further up, spaced like the digits of a skew-binary number, so that even
// deep nesting takes a logarithmic number of steps for each match. From a match, too, the parent is next, unless a node
// between the two has not ended.
import { WARMED_ROWS, warmAt } from '../../engine/warm';

const NODE_SHIFT: u32 = 4;
const ROW: usize = 4;
const PARENT: usize = 8;
const BETWEEN: usize = 12;
/** Up to this many matches of one row are listed beside other rows', and put in order by insertion. */
const FEW_MATCHES: u32 = 32;
/** The steps that a row takes from parent to parent, before it uses jumps too. Most rows need no more. */
const PLAIN_STEPS: u32 = 6;

/** @inline */
function jumpPtr(nodesPtr: usize, node: u32): usize {
  return nodesPtr - 4 - (node << 2);
}

/** The last node, up to `node`, whose rank by end is at least `rank`. @inline */
function lastReaching(nodesPtr: usize, node: u32, rank: u32): u32 {
  let found = node;
  while (load<u32>(nodesPtr + (found << NODE_SHIFT)) < rank) {
    const jump = load<u32>(jumpPtr(nodesPtr, found));
    const parent = load<u32>(nodesPtr + (found << NODE_SHIFT), PARENT);
    found = load<u32>(nodesPtr + (jump << NODE_SHIFT)) < rank ? jump : parent;
  }
  return found;
}

/** Writes ranks [from, to) into their nodes. `byEndPtr` has the intervals' places by start, in the order of their ends. */
export function rankEnds(byEndPtr: usize, from: u32, to: u32, nodesPtr: usize): void {
  for (let rank = from; rank < to; rank++) {
    store<u32>(nodesPtr + ((load<u32>(byEndPtr + (rank << 2)) + 1) << NODE_SHIFT), rank);
  }
}

/** Completes the nodes of places [from, to). `depthsPtr` is a u32 for each node, 0 for the first. */
export function linkNodes(byStartPtr: usize, from: u32, to: u32, depthsPtr: usize, nodesPtr: usize): void {
  for (let place = from; place < to; place++) {
    const nodePtr = nodesPtr + ((place + 1) << NODE_SHIFT);
    const rank = load<u32>(nodePtr);
    // The last node that is passed on the way to the parent ends the latest of them.
    let parent = place;
    let between: u32 = 0;
    while (load<u32>(nodesPtr + (parent << NODE_SHIFT)) < rank) {
      between = load<u32>(nodesPtr + (parent << NODE_SHIFT));
      parent = load<u32>(nodesPtr + (parent << NODE_SHIFT), PARENT);
    }
    const jump = load<u32>(jumpPtr(nodesPtr, parent));
    const further = load<u32>(jumpPtr(nodesPtr, jump));
    const depth = load<u32>(depthsPtr + (parent << 2));
    const even = depth + load<u32>(depthsPtr + (further << 2)) == 2 * load<u32>(depthsPtr + (jump << 2));
    store<u32>(nodePtr, load<u32>(byStartPtr + (place << 2)), ROW);
    store<u32>(nodePtr, parent, PARENT);
    store<u32>(nodePtr, between, BETWEEN);
    store<u32>(jumpPtr(nodesPtr, place + 1), select(further, parent, even));
    store<u32>(depthsPtr + (place << 2), depth + 1, 4);
  }
}

/** @inline */
function matchesOf(begunPtr: usize, endedPtr: usize, row: u32): u32 {
  return load<u32>(begunPtr + (row << 2)) - load<u32>(endedPtr + (row << 2));
}

/** Counts the pairs, of which each row gives at least `least`. Raises the u32 at `largestPtr` to the most matches. */
export function countOverlaps(begunPtr: usize, endedPtr: usize, rows: u32, least: u32, largestPtr: usize): f64 {
  let total: u64 = 0;
  let largest = load<u32>(largestPtr);
  for (let row: u32 = 0; row < rows; row++) {
    const matches = matchesOf(begunPtr, endedPtr, row);
    total += max(matches, least);
    largest = max(largest, matches);
  }
  store<u32>(largestPtr, largest);
  return f64(total);
}

/** Returns how many of `rows` rows give at most `most` pairs together, and leaves their pairs at `pairsPtr`. */
export function fitRows(begunPtr: usize, endedPtr: usize, rows: u32, least: u32, most: u32, pairsPtr: usize): u32 {
  let pairs: u32 = 0;
  let row: u32 = 0;
  for (; row < rows; row++) {
    const more = max(matchesOf(begunPtr, endedPtr, row), least);
    if (more > most - pairs) break;
    pairs += more;
  }
  store<u32>(pairsPtr, pairs);
  return row;
}

/** Writes one match of each row, or -1 if it has none. The ids may replace `begun`. */
export function anyOverlap(nodesPtr: usize, begunPtr: usize, endedPtr: usize, rows: u32, idsPtr: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    if (row % WARMED_ROWS == 0) warmAt(nodesPtr, 1 << NODE_SHIFT, begunPtr + (row << 2), min(WARMED_ROWS, rows - row));
    const begun = load<u32>(begunPtr + (row << 2));
    const ended = load<u32>(endedPtr + (row << 2));
    // The first node reaches every rank, and its row is -1.
    const node = lastReaching(nodesPtr, select(begun, 0, begun > ended), ended);
    store<i32>(idsPtr + (row << 2), load<i32>(nodesPtr + (node << NODE_SHIFT), ROW));
  }
}

/** Writes `count` matches of one row, from `node` back, in the order of their starts. Returns the node to go on from. */
export function listOverlaps(nodesPtr: usize, node: u32, ended: u32, count: u32, outPtr: usize): u32 {
  let next = node;
  for (let at = outPtr + (count << 2); at > outPtr; at -= 4, next--) {
    next = lastReaching(nodesPtr, next, ended);
    store<u32>(at - 4, load<u32>(nodesPtr + (next << NODE_SHIFT), ROW));
  }
  return next;
}

/** A row whose matches are being listed, from the last slot of its output to the first. */
@unmanaged
class Walk {
  node: u32;
  ended: u32;
  firstPtr: usize;
  /** The end of the slots that are still empty. */
  endPtr: usize;
}

/**
 * Moves each walk on by one node, and keeps those that have matches still to find. Returns where they now end.
 * One row's steps depend on each other and branch unpredictably, but here no step branches or waits for another.
 * @inline
 */
function stepWalks(nodesPtr: usize, walksPtr: usize, walksEndPtr: usize): usize {
  for (let at = walksPtr; at < walksEndPtr; at += offsetof<Walk>()) {
    const walk = changetype<Walk>(at);
    const node = walk.node;
    const ended = walk.ended;
    const endPtr = walk.endPtr;
    const nodePtr = nodesPtr + (node << NODE_SHIFT);
    store<u32>(endPtr - 4, load<u32>(nodePtr, ROW));
    walk.node = select(node - 1, load<u32>(nodePtr, PARENT), load<u32>(nodePtr, BETWEEN) >= ended);
    walk.endPtr = endPtr - (u32(load<u32>(nodePtr) >= ended) << 2);
  }
  // A loop of its own, because reads wait for an earlier write whose address is not known yet.
  let keptPtr = walksPtr;
  for (let at = walksPtr; at < walksEndPtr; at += offsetof<Walk>()) {
    const walk = changetype<Walk>(at);
    const unfinished = walk.endPtr > walk.firstPtr;
    v128.store(keptPtr, v128.load(at));
    keptPtr += u32(unfinished) * offsetof<Walk>();
  }
  return keptPtr;
}

/** Writes the matches of each row after the last row's, in the order of their starts. `walksPtr` is 4 KiB of scratch. */
export function listMatches(
  nodesPtr: usize,
  begunPtr: usize,
  endedPtr: usize,
  rows: u32,
  walksPtr: usize,
  outPtr: usize,
): void {
  let nextPtr = outPtr;
  for (let first: u32 = 0; first < rows; first += WARMED_ROWS) {
    const end = min(rows, first + WARMED_ROWS);
    warmAt(nodesPtr, 1 << NODE_SHIFT, begunPtr + (first << 2), end - first);
    let walksEndPtr = walksPtr;
    for (let row = first; row < end; row++) {
      const begun = load<u32>(begunPtr + (row << 2));
      const ended = load<u32>(endedPtr + (row << 2));
      const matches = begun - ended;
      const walk = changetype<Walk>(walksEndPtr);
      walk.node = begun;
      walk.ended = ended;
      walk.firstPtr = nextPtr;
      walk.endPtr = nextPtr + (matches << 2);
      if (matches > FEW_MATCHES) listOverlaps(nodesPtr, begun, ended, matches, nextPtr);
      else walksEndPtr += u32(matches > 0) * offsetof<Walk>();
      nextPtr += matches << 2;
    }
    for (let step: u32 = 0; step < PLAIN_STEPS; step++) walksEndPtr = stepWalks(nodesPtr, walksPtr, walksEndPtr);
    for (let at = walksPtr; at < walksEndPtr; at += offsetof<Walk>()) {
      const walk = changetype<Walk>(at);
      listOverlaps(nodesPtr, walk.node, walk.ended, u32(walk.endPtr - walk.firstPtr) >> 2, walk.firstPtr);
    }
  }
}

/** Sorts four unsigned lanes with a network of three steps. @inline */
function sortLanes(lanes: v128): v128 {
  const swapped = i32x4.shuffle(lanes, lanes, 1, 0, 3, 2);
  const pairs = i32x4.shuffle(i32x4.min_u(lanes, swapped), i32x4.max_u(lanes, swapped), 0, 2, 4, 6);
  const crossed = i32x4.shuffle(pairs, pairs, 1, 0, 3, 2);
  const ends = i32x4.shuffle(i32x4.min_u(pairs, crossed), i32x4.max_u(pairs, crossed), 0, 2, 4, 6);
  const middle = i32x4.shuffle(ends, ends, 0, 2, 1, 3);
  return i32x4.shuffle(i32x4.min_u(ends, middle), i32x4.max_u(ends, middle), 0, 1, 6, 7);
}

/**
 * Turns what `listMatches` wrote into pairs, with each row's matches in the right's order.
 * Returns whether a row has many matches, which are still to be put in order.
 */
export function orderMatches(
  listedPtr: usize,
  begunPtr: usize,
  endedPtr: usize,
  rows: u32,
  least: u32,
  outRowsPtr: usize,
  outOthersPtr: usize,
): bool {
  let unsorted = false;
  let fromPtr = listedPtr;
  for (let row: u32 = 0, done: usize = 0; row < rows; row++) {
    const matches = matchesOf(begunPtr, endedPtr, row);
    const bytes = matches << 2;
    const firstPtr = outOthersPtr + done;
    // The lanes past the last match become -1, which sorts last and is also what a row with no match needs.
    const unused = i32x4.ge_s(i32x4(0, 1, 2, 3), i32x4.splat(matches));
    v128.store(firstPtr, sortLanes(v128.or(v128.load(fromPtr), unused)));
    v128.store(outRowsPtr + done, i32x4.splat(row));
    if (matches > 4) {
      for (let at: usize = 16; at < bytes; at += 16) v128.store(outRowsPtr + done + at, i32x4.splat(row));
      if (matches > FEW_MATCHES) {
        memory.copy(firstPtr, fromPtr, bytes);
        unsorted = true;
      } else for (let at: usize = 16; at < bytes; at += 4) insert(firstPtr, firstPtr + at, load<u32>(fromPtr + at));
    }
    fromPtr += bytes;
    done += max(matches, least) << 2;
  }
  return unsorted;
}

/** Adds a value to the ascending ones in [firstPtr, endPtr). @inline */
function insert(firstPtr: usize, endPtr: usize, value: u32): void {
  let greatest = value;
  for (let at = firstPtr; at < endPtr; at += 4) {
    const other = load<u32>(at);
    store<u32>(at, min(other, greatest));
    greatest = max(other, greatest);
  }
  store<u32>(endPtr, greatest);
}

/** Writes each pair as a word that sorts by its left row, which is 0 if `rowsPtr` is, and then by its right row. */
export function pairWords(rowsPtr: usize, othersPtr: usize, pairs: u32, outPtr: usize): void {
  for (let at: usize = 0; at < pairs << 2; at += 4) {
    store<u32>(outPtr + (at << 1), load<u32>(othersPtr + at));
    store<u32>(outPtr + (at << 1), rowsPtr ? load<u32>(rowsPtr + at) : 0, 4);
  }
}
