import * as assert from 'uvu/assert';

function expect(error, code, pattern) {
  assert.ok(error, `expected ${code}, but nothing was thrown`);
  assert.is(`${error.name} ${error.code}`, `ArrowJoinError ${code}`, error.stack);
  if (pattern) assert.match(error.message, pattern);
  return error;
}

/** Asserts that `action` throws an ArrowJoinError with `code`, whose message matches `pattern`. */
export function throwsCode(action, code, pattern) {
  let thrown;
  try {
    action();
  } catch (error) {
    thrown = error;
  }
  return expect(thrown, code, pattern);
}

/** The same for a promise, or a function that returns one. */
export async function rejectsCode(action, code, pattern) {
  let thrown;
  try {
    await (typeof action === 'function' ? action() : action);
  } catch (error) {
    thrown = error;
  }
  return expect(thrown, code, pattern);
}
