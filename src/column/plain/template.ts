// Makes many objects with the same properties, without generated code.
//
// Adding properties one by one, as Object.assign does, looks up a new hidden class for each. Spreading an object that
// already has them all is one copy of memory, and leaves only the values to store. But V8 remembers what each place in
// the source has met: a spread is quick for its first four hidden classes, and `a[name]` is as quick as `a.name` only
// while it meets one name. So the same spread and the same copy are written out many times below, and each template and
// each property is given one of its own for as long as there are any left.

type Row = Record<string, unknown>;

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

/** One property on its way from an input row to a clone. */
export interface Copy {
  readonly from: string;
  readonly to: string;
  /** The case of `copyProperties` that does it. */
  readonly number: number;
}

const COPY_CASES = 24;
const copiesWithCases: Copy[] = [];

/** The copy of property `from` to property `to`. */
export function copyOf(from: string, to: string): Copy {
  const known = copiesWithCases.find((copy) => copy.from === from && copy.to === to);
  if (known) return known;
  // V8 is quick only with its one shared string for a name, which a name joined from pieces is not.
  const copy = { from, to: Object.keys({ [to]: null })[0], number: copiesWithCases.length };
  if (copy.number < COPY_CASES) copiesWithCases.push(copy);
  return copy;
}

/** Copies properties from a row to a clone that already has them. */
export function copyProperties(clone: Row, row: Row, copies: readonly Copy[]): void {
  for (let i = 0; i < copies.length; i++) {
    const { from, to, number } = copies[i];
    // biome-ignore format: the cases are all alike, and read best as a table
    switch (number) {
      case 0: clone[to] = row[from]; break;
      case 1: clone[to] = row[from]; break;
      case 2: clone[to] = row[from]; break;
      case 3: clone[to] = row[from]; break;
      case 4: clone[to] = row[from]; break;
      case 5: clone[to] = row[from]; break;
      case 6: clone[to] = row[from]; break;
      case 7: clone[to] = row[from]; break;
      case 8: clone[to] = row[from]; break;
      case 9: clone[to] = row[from]; break;
      case 10: clone[to] = row[from]; break;
      case 11: clone[to] = row[from]; break;
      case 12: clone[to] = row[from]; break;
      case 13: clone[to] = row[from]; break;
      case 14: clone[to] = row[from]; break;
      case 15: clone[to] = row[from]; break;
      case 16: clone[to] = row[from]; break;
      case 17: clone[to] = row[from]; break;
      case 18: clone[to] = row[from]; break;
      case 19: clone[to] = row[from]; break;
      case 20: clone[to] = row[from]; break;
      case 21: clone[to] = row[from]; break;
      case 22: clone[to] = row[from]; break;
      case 23: clone[to] = row[from]; break;
      default: clone[to] = row[from];
    }
  }
}

/** Adds a property to an object. One called `__proto__` is data like any other. */
export function addProperty(object: Row, name: string, value: unknown): void {
  if (name !== '__proto__') object[name] = value;
  else Object.defineProperty(object, name, { value, writable: true, enumerable: true, configurable: true });
}
