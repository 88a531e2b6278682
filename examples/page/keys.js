// The choice of keys, and what to offer when two keys' types do not match.
import { cast, join } from 'arrow-join';
import { $, element } from './view.js';
import { typeWords, valueType } from './words.js';

export const SIDES = ['left', 'right'];
/** A conversion is offered only if it works on this many rows. */
const TRIED_ROWS = 1000;

/** Each key as [left name, right name]. A name is undefined until it is chosen. */
export function chosenKeys() {
  const nameIn = (select) => (select.selectedIndex > 0 ? select.value : undefined);
  return Array.from($('#keys').children, (key) => Array.from(key.querySelectorAll('select'), nameIn));
}

/** Adds a choice of one column from each of `tables`, and returns it. A name that the table lacks is left to choose. */
export function addKey(tables, names = []) {
  const [left, right] = SIDES.map((side, i) => {
    const options = tables[i].schema.fields.map(
      ({ name, type }) => new Option(`${name} (${typeWords(type)})`, name, false, name === names[i]),
    );
    const prompt = new Option(`Choose a ${side} column…`, '');
    return element('select', { className: side, ariaLabel: `Key on the ${side}` }, prompt, ...options);
  });
  const key = element('div', { className: 'key' }, left, '=', right);
  const remove = () => {
    key.remove();
    $('#add-key').focus();
    $('#keys').dispatchEvent(new Event('change', { bubbles: true }));
  };
  if ($('#keys').hasChildNodes()) {
    key.append(element('button', { type: 'button', ariaLabel: 'Remove this key', onclick: remove }, '×'));
  }
  $('#keys').append(key);
  return key;
}

/** Shows `keys` for these tables. Only where none was ever chosen, it suggests a name that both tables have. */
export function showKeys(tables, keys) {
  const [left, right] = tables.map(({ schema }) => schema.names);
  const shared = left.find((name) => right.includes(name));
  const isChosen = keys.flat().some((name) => name !== undefined);
  $('#keys').replaceChildren();
  for (const names of isChosen ? keys : [[shared, shared]]) addKey(tables, names);
}

/** The first choice that is still to be made, if any is. */
export const unchosen = () =>
  Array.from($('#keys').querySelectorAll('select')).find((select) => select.selectedIndex <= 0);

function succeeds(action) {
  try {
    action();
    return true;
  } catch (error) {
    if (error.code === 'TYPE_MISMATCH') return false;
    throw error;
  }
}

/**
 * The first key whose types cannot be compared, as a message and the conversions that would make them match.
 * A conversion is `{ label, types }`, with a new type or undefined for each side.
 */
export function findMismatch(tables, keys) {
  for (const names of keys) {
    const columns = tables.map((table, i) => table.getChild(names[i]).slice(0, TRIED_ROWS));
    const joinsAs = (types) =>
      succeeds(() => {
        const sides = columns.map((key, i) => (types[i] ? cast({ key }, { key: types[i] }) : { key }));
        join(...sides, { on: 'key', how: 'semi' });
      });
    if (joinsAs([])) continue;
    const [leftType, rightType] = columns.map(({ type }) => valueType(type));
    const [leftWords, rightWords] = [leftType, rightType].map(typeWords);
    const conversions = [
      { label: `Convert the left "${names[0]}" to ${rightWords}`, types: [rightType, undefined] },
      { label: `Convert the right "${names[1]}" to ${leftWords}`, types: [undefined, leftType] },
    ].filter(({ types }) => joinsAs(types));
    const advice = conversions.length > 0 ? 'Convert one of them, or choose other keys.' : 'Choose other keys.';
    const message = `The left "${names[0]}" (${leftWords}) cannot be matched with the right "${names[1]}" (${rightWords}).`;
    return { names, message: `${message} ${advice}`, conversions };
  }
}
