/** A seeded generator of whole numbers: `next(n)` is in [0, n), for n up to 2^32. */
export function seeded(seed) {
  let state = seed;
  return (bound) => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return Math.floor((((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32) * bound);
  };
}

/** Shuffles in place. */
export function shuffle(values, next) {
  for (let i = values.length - 1; i > 0; i--) {
    const j = next(i + 1);
    const value = values[i];
    values[i] = values[j];
    values[j] = value;
  }
  return values;
}
