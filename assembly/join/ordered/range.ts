// Counts and lists the right intervals that each left row meets.
//
// Two searches describe a left row. `begun` intervals start before it ends, and `ended` of those end before it starts.
// So it has `begun - ended` matches: those of the first `begun`, by start, whose rank by end is at least `ended`.
//
//   nodes   one that ends after all others, and then one for each interval, in the order of their starts
//   node    four u32: its rank by end | its row | its parent | its jump
//
// A node's parent is the nearest node before it that ends later, so going to the parent passes only intervals that
// have ended too. Its jump is an ancestor further up, spaced like the digits of a skew-binary number, so that even
// deep nesting takes a logarithmic number of steps for each match.
import { WARMED_ROWS, warmAt } from '../../engine/warm';

const NODE_SHIFT: u32 = 4;
const ROW: usize = 4;
const PARENT: usize = 8;
const JUMP: usize = 12;
/** Up to this many matches of one row are put in order by insertion, as they are found. */
const FEW_MATCHES: u32 = 32;

/** The last node, up to `node`, whose rank by end is at least `rank`. @inline */
function lastReaching(nodesPtr: usize, node: u32, rank: u32): u32 {
  let found = node;
  while (load<u32>(nodesPtr + (found << NODE_SHIFT)) < rank) {
    const jump = load<u32>(nodesPtr + (found << NODE_SHIFT), JUMP);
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
    const parent = lastReaching(nodesPtr, place, load<u32>(nodePtr));
    const jump = load<u32>(nodesPtr + (parent << NODE_SHIFT), JUMP);
    const further = load<u32>(nodesPtr + (jump << NODE_SHIFT), JUMP);
    const depth = load<u32>(depthsPtr + (parent << 2));
    const even = depth + load<u32>(depthsPtr + (further << 2)) == 2 * load<u32>(depthsPtr + (jump << 2));
    store<u32>(nodePtr, load<u32>(byStartPtr + (place << 2)), ROW);
    store<u32>(nodePtr, parent, PARENT);
    store<u32>(nodePtr, select(further, parent, even), JUMP);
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

/** Writes all the pairs of some rows. Returns whether a row has many matches, which are still to be put in order. */
export function overlapPairs(
  nodesPtr: usize,
  begunPtr: usize,
  endedPtr: usize,
  rows: u32,
  least: u32,
  outRowsPtr: usize,
  outOthersPtr: usize,
): bool {
  let unsorted = false;
  let done: usize = 0;
  for (let row: u32 = 0; row < rows; row++) {
    if (row % WARMED_ROWS == 0) warmAt(nodesPtr, 1 << NODE_SHIFT, begunPtr + (row << 2), min(WARMED_ROWS, rows - row));
    const ended = load<u32>(endedPtr + (row << 2));
    let node = load<u32>(begunPtr + (row << 2));
    const matches = node - ended;
    const bytes = max(matches, least) << 2;
    for (let at: usize = 0; at < bytes; at += 16) v128.store(outRowsPtr + done + at, i32x4.splat(row));
    const firstPtr = outOthersPtr + done;
    done += bytes;
    store<i32>(firstPtr, -1);
    if (matches > FEW_MATCHES) {
      listOverlaps(nodesPtr, node, ended, matches, firstPtr);
      unsorted = true;
      continue;
    }
    const endPtr = firstPtr + (matches << 2);
    for (let next = endPtr; next > firstPtr; next -= 4, node--) {
      node = lastReaching(nodesPtr, node, ended);
      const other = load<u32>(nodesPtr + (node << NODE_SHIFT), ROW);
      let at = next;
      for (; at < endPtr && load<u32>(at) < other; at += 4) store<u32>(at - 4, load<u32>(at));
      store<u32>(at - 4, other);
    }
  }
  return unsorted;
}

/** Writes each pair as a word that sorts by its left row, which is 0 if `rowsPtr` is, and then by its right row. */
export function pairWords(rowsPtr: usize, othersPtr: usize, pairs: u32, outPtr: usize): void {
  for (let at: usize = 0; at < pairs << 2; at += 4) {
    store<u32>(outPtr + (at << 1), load<u32>(othersPtr + at));
    store<u32>(outPtr + (at << 1), rowsPtr ? load<u32>(rowsPtr + at) : 0, 4);
  }
}
