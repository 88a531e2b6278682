import { fail, show, showAll } from './errors.js';

/** What one option accepts: a test, and the words that finish "it must be". */
export type Rule = readonly [accepts: (value: unknown) => boolean, expected: string];
/** The options that a call accepts, by name. */
export type Rules = Readonly<Record<string, Rule>>;

const isText = (value: unknown): boolean => typeof value === 'string';
const isTextList = (value: unknown): boolean => Array.isArray(value) && value.every(isText);

export const TEXT: Rule = [isText, 'a string'];
export const TEXT_LIST: Rule = [isTextList, 'an array of strings'];
export const NAMES: Rule = [
  (value) => isText(value) || (isTextList(value) && (value as string[]).length > 0),
  'a column name or a non-empty array of them',
];
export const FLAG: Rule = [(value) => typeof value === 'boolean', 'true or false'];
export const CALLBACK: Rule = [(value) => typeof value === 'function', 'a function'];
export const OBJECT: Rule = [
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
  'an object',
];
export const AMOUNT: Rule = [(value) => typeof value === 'number' && value >= 0, 'a number, 0 or more'];
export const COUNT: Rule = [(value) => Number.isInteger(value) && (value as number) > 0, 'a whole number, 1 or more'];

/** A rule for an option with a fixed set of values. */
export function oneOf(...values: string[]): Rule {
  return [(value) => values.includes(value as string), `one of ${showAll(values)}`];
}

/** Refuses a value that breaks its rule. `what` starts the sentence. */
export function checkValue(what: string, value: unknown, [accepts, expected]: Rule): void {
  if (!accepts(value)) fail('INVALID_ARGUMENT', `${what} must be ${expected}, not ${show(value)}.`);
}

/** Refuses unknown option names and bad values. An option set to `undefined` counts as absent. */
export function checkOptions(call: string, options: unknown, rules: Rules): void {
  if (options === undefined) return;
  checkValue(`The options of ${call}`, options, OBJECT);
  for (const [name, value] of Object.entries(options as object)) {
    if (!Object.hasOwn(rules, name)) {
      fail('INVALID_ARGUMENT', `${call} has no option ${show(name)}. It takes ${showAll(Object.keys(rules))}.`);
    }
    if (value !== undefined && !rules[name][0](value))
      checkValue(`The option "${name}" of ${call}`, value, rules[name]);
  }
}
