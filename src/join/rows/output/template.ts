// Makes many objects with the same properties, without generated code.
//
// Adding properties one by one, as Object.assign does, looks up a new hidden class for each. Spreading an object that
// already has them all is one copy of memory, and leaves only the values to store. But V8 remembers what each place in
// the source has met: a spread is quick for its first four hidden classes, and a store by a computed name is quickest
// while it meets one name. So the same spread and the same store are written out several times below.
import type { Row } from '../match/keys.js';

const SPREADS = 8;
const CLASSES_PER_SPREAD = 4;
/** How many templates can be cloned quickly in one process. */
export const MAX_TEMPLATES: number = SPREADS * CLASSES_PER_SPREAD;
/** A wider object is a hash table inside, and gains nothing from a template. */
export const MAX_TEMPLATE_WIDTH = 127;

/** An object with a null for each name. JSON.parse keeps them all inside the object, and `__proto__` as data. */
export function makeTemplate(names: readonly string[]): Row {
  return JSON.parse(`{${names.map((name) => `${JSON.stringify(name)}:null`)}}`);
}

/** A copy of `template`, which is the process's template of that `number`. */
export function cloneTemplate(template: Row, number: number): Row {
  const spread = number % SPREADS;
  if (spread === 0) return { ...template };
  if (spread === 1) return { ...template };
  if (spread === 2) return { ...template };
  if (spread === 3) return { ...template };
  if (spread === 4) return { ...template };
  if (spread === 5) return { ...template };
  if (spread === 6) return { ...template };
  return { ...template };
}

/** Sets the property of a clone that is at `place` among its names. */
export function storeInClone(clone: Row, place: number, name: string, value: unknown): void {
  if (place < 4) {
    if (place === 0) clone[name] = value;
    else if (place === 1) clone[name] = value;
    else if (place === 2) clone[name] = value;
    else clone[name] = value;
  } else if (place < 8) {
    if (place === 4) clone[name] = value;
    else if (place === 5) clone[name] = value;
    else if (place === 6) clone[name] = value;
    else clone[name] = value;
  } else if (place === 8) clone[name] = value;
  else if (place === 9) clone[name] = value;
  else if (place === 10) clone[name] = value;
  else clone[name] = value;
}

/** Adds a property to an object. One called `__proto__` is data like any other. */
export function addProperty(object: Row, name: string, value: unknown): void {
  if (name !== '__proto__') object[name] = value;
  else Object.defineProperty(object, name, { value, writable: true, enumerable: true, configurable: true });
}
