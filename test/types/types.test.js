// Compiles each program in fixtures/ against the built package. A line under @ts-expect-error must fail to compile.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';

const fixtures = fileURLToPath(new URL('fixtures', import.meta.url));
const tsc = fileURLToPath(new URL('bin/tsc', import.meta.resolve('typescript/package.json')));
const { stdout, stderr, status } = spawnSync(process.execPath, [tsc, '--pretty', 'false', '--listFiles'], {
  cwd: fixtures,
  encoding: 'utf8',
});
const reports = stdout.split(/\n(?=\S)/);

for (const file of readdirSync(fixtures).filter((name) => name.endsWith('.ts'))) {
  test(`${file} compiles`, () => {
    assert.ok(stdout.includes(`/fixtures/${file}`), 'The compiler did not read it.');
    assert.is(reports.filter((report) => report.startsWith(`${file}(`)).join('\n'), '');
  });
}

test('the compiler reports nothing else', () => {
  assert.is(status, 0, stderr + reports.filter((report) => report.includes('error TS')).join('\n'));
});

test.run();
