// Takes out of dist/ the names that a user's minifier must leave in: those of the core kernels, of numeric constants,
// and of the members of Arrow's enums.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { transform } from 'esbuild';

const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
/** A constant at the top level of a file, made of numbers alone. */
const CONSTANT = /^(export )?const ([A-Z][A-Z\d_]+) = ([\d_ */.e-]+);$/gm;
const NAMED_IMPORT = /^import \{ ([\w, ]+) \} from '([^']+)';$/gm;
/** The two ways to call a core kernel: `kernels.name(...)` and `task('name', ...)`. */
const KERNEL_CALL = /(?<=\bkernels\.|\btask\(\s*')\w+/g;
const ENUMS = 'apache-arrow/enum';

/** A name of one or two characters for each of `names`. */
export function shortNamesOf(names) {
  const short = (i) => LETTERS[i % LETTERS.length] + (Math.floor(i / LETTERS.length) || '');
  return new Map(names.toSorted().map((name, i) => [name, short(i)]));
}

/** The numbers that an imported name stands for, as [expression, number] pairs. Most names stand for none. */
function numbersOf(name, from, readImport) {
  if (from === ENUMS) {
    const members = Object.entries(createRequire(import.meta.url)(ENUMS)[name] ?? {});
    return members.filter(([, value]) => typeof value === 'number').map(([key, value]) => [`${name}.${key}`, value]);
  }
  const constants = [...(readImport(from) ?? '').matchAll(CONSTANT)];
  return constants.filter((match) => match[2] === name).map((match) => [name, match[3]]);
}

/** Writes numbers in place of the names for them. `readImport` gives the code of a file that this one imports. */
export async function inlineNumbers(code, readImport) {
  // esbuild replaces only names that nothing declares. So each declaration moves to a spare name.
  const define = {};
  const numbers = [];
  const undeclared = code
    .replace(NAMED_IMPORT, (_, names, from) => {
      const imported = names.split(', ').map((name) => {
        const found = numbersOf(name, from, readImport);
        if (found.length === 0) return name;
        numbers.push(...found);
        define[name] = `_${name}`;
        return `${name} as _${name}`;
      });
      return `import { ${imported.join(', ')} } from '${from}';`;
    })
    .replace(CONSTANT, (_, exported, name, value) => {
      numbers.push([name, value]);
      return exported ? `const _${name} = ${value}; export { _${name} as ${name} };` : '';
    });
  // Nor does it take an expression as a replacement. So each use is marked, and then filled in.
  for (const [i, [name]] of numbers.entries()) define[name] = `$number${i}`;
  const marked = await transform(undeclared, { define });
  return marked.code.replace(/\$number(\d+)/g, (_, i) => `(${numbers[i][1]})`);
}

/** Calls the core kernels by their short names. */
export function shortenKernels(code, shortNames) {
  const shortened = code.replace(KERNEL_CALL, (name) => shortNames.get(name) ?? name);
  const names = [...shortNames.keys()].join('|');
  const [missed] = new RegExp(`\\.(${names})\\(|'(${names})'`).exec(shortened) ?? [];
  if (missed) throw new Error(`Call a core kernel as kernels.name(...) or task('name', ...), not as ${missed}.`);
  return shortened;
}

/** Rewrites what tsc wrote. `kernelNames` are the core module's. */
export async function shrink(kernelNames) {
  const shortNames = shortNamesOf(kernelNames);
  const names = readdirSync('dist', { recursive: true }).filter((name) => /^(?!generated).*\.js$/.test(name));
  const files = new Map(names.map((name) => [join('dist', name), readFileSync(join('dist', name), 'utf8')]));
  for (const [path, code] of files) {
    const readImport = (from) => files.get(join(dirname(path), from));
    writeFileSync(path, await inlineNumbers(shortenKernels(code, shortNames), readImport));
  }
}
