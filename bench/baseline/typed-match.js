// The build, probe and partition kernels' jobs over typed arrays. Each gives every row the id of its key: the number of
// the first build row that has it, or -1.

function hashOf(low, high) {
  const mixed = Math.imul(low ^ Math.imul(high, 0x85ebca6b), 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35);
}

function numbered(count) {
  const ids = new Int32Array(count);
  for (let row = 0; row < count; row++) ids[row] = row;
  return ids;
}

export function matchDirect({ build, probe, span }) {
  const slots = new Int32Array(span + 1).fill(-1);
  const buildIds = new Int32Array(build.length);
  for (let row = 0; row < build.length; row++) {
    if (slots[build[row] + 1] < 0) slots[build[row] + 1] = row;
    buildIds[row] = slots[build[row] + 1];
  }
  // The ordinals are not wanted again, so the ids take their place.
  for (let row = 0; row < probe.length; row++) probe[row] = slots[probe[row] + 1];
  return { buildIds, probeIds: probe };
}

/** Linear probing, a quarter to a half full. A slot is its key's words, and then its id plus one. */
function visit(slots, bits, words, stride, start, end, ids, inserting) {
  const mask = (1 << bits) - 1;
  const width = stride + 1;
  for (let row = start; row < end; row++) {
    const low = words[row * stride];
    const high = words[row * stride + stride - 1];
    let slot = hashOf(low, high) >>> (32 - bits);
    let at = slot * width;
    while (slots[at + stride] !== 0 && (slots[at] !== low || slots[at + stride - 1] !== high)) {
      slot = (slot + 1) & mask;
      at = slot * width;
    }
    if (inserting && slots[at + stride] === 0) {
      slots[at] = low;
      slots[at + stride - 1] = high;
      slots[at + stride] = ids[row] + 1;
    }
    ids[row] = slots[at + stride] - 1;
  }
}

const bitsFor = (rows) => Math.ceil(Math.log2(rows + 1)) + (rows < 2 ** 17 ? 2 : 1);

export function matchHash({ build, probe, stride }) {
  const [buildIds, probeIds] = [numbered(build.length / stride), new Int32Array(probe.length / stride)];
  const bits = bitsFor(buildIds.length);
  const slots = new Int32Array((stride + 1) << bits);
  visit(slots, bits, build, stride, 0, buildIds.length, buildIds, true);
  visit(slots, bits, probe, stride, 0, probeIds.length, probeIds, false);
  return { buildIds, probeIds };
}

function partition(words, stride, partitions, numbering) {
  const rows = words.length / stride;
  const places = new Int32Array(rows);
  const bounds = new Int32Array(partitions + 1);
  for (let row = 0; row < rows; row++) {
    places[row] = hashOf(words[row * stride], words[row * stride + stride - 1]) & (partitions - 1);
    bounds[places[row] + 1]++;
  }
  for (let i = 0; i < partitions; i++) bounds[i + 1] += bounds[i];
  const cursors = bounds.slice();
  const [keys, ids] = [new Int32Array(words.length), new Int32Array(rows)];
  for (let row = 0; row < rows; row++) {
    const place = cursors[places[row]]++;
    places[row] = place;
    keys[place * stride] = words[row * stride];
    keys[place * stride + stride - 1] = words[row * stride + stride - 1];
    if (numbering) ids[place] = row;
  }
  return { keys, ids, bounds, places };
}

function restore({ ids, places }) {
  for (let row = 0; row < places.length; row++) places[row] = ids[places[row]];
  return places;
}

export function matchRadix({ build, probe, stride }, partitions) {
  const sides = [partition(build, stride, partitions, true), partition(probe, stride, partitions, false)];
  let slots = new Int32Array(0);
  for (let index = 0; index < partitions; index++) {
    const bits = bitsFor(sides[0].bounds[index + 1] - sides[0].bounds[index]);
    const size = (stride + 1) << bits;
    slots = slots.length < size ? new Int32Array(size) : slots.fill(0, 0, size);
    for (const side of sides) {
      visit(slots, bits, side.keys, stride, side.bounds[index], side.bounds[index + 1], side.ids, side === sides[0]);
    }
  }
  return { buildIds: restore(sides[0]), probeIds: restore(sides[1]) };
}
