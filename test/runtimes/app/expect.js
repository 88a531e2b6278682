import { ArrowJoinError } from 'arrow-join';

export function same(actual, expected, what = 'the result') {
  const [found, wanted] = [actual, expected].map((value) => `${JSON.stringify(value)}`);
  if (found !== wanted) throw new Error(`${what} is ${found.slice(0, 200)}, not ${wanted.slice(0, 200)}`);
}

export async function refuses(code, action) {
  const error = await (async () => action())().catch((thrown) => thrown);
  same(error instanceof ArrowJoinError ? error.code : `${error?.name}`, code, 'the error');
}
