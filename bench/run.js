// node bench/run.js [suite ...] [--scale 0.01] [--only text] [--write]
//
// Runs the suites named, or all of bench/suites/, each in a process of its own, and prints their tables.
// With --write, each suite's tables replace its marked part of docs/performance.md or, for the sweeps that set the
// planner's thresholds, of bench/README.md.
import { execSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { HAVE_PEERS, isolated } from './support/isolate.js';

const docs = new URL('../docs/', import.meta.url);
const PAGES = [new URL('performance.md', docs), new URL('README.md', import.meta.url)];
const suites = new URL('suites/', import.meta.url);

function markdown({ title, note, columns, rows }) {
  const rule = columns.map((_, i) => (i === 0 ? '---' : '---:'));
  const table = [columns, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
  return [`### ${title}`, note, table].filter(Boolean).join('\n\n');
}

function machine() {
  const peers = JSON.parse(readFileSync(new URL('peers/package.json', import.meta.url), 'utf8')).dependencies;
  const versions = Object.entries(peers).map(([name, version]) => `${name} ${version}`);
  const hardware = `${cpus()[0].model.trim()}, ${cpus().length} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${hardware}; ${process.platform} ${process.arch}; Node ${process.versions.node}. Peers: ${versions.join(', ')}.`;
}

function writePart(name, text) {
  const [open, close] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
  const page = PAGES.find((url) => readFileSync(url, 'utf8').includes(close));
  if (!page) throw new Error(`No page has ${open} and ${close} to write between.`);
  const [before, rest] = readFileSync(page, 'utf8').split(open);
  writeFileSync(page, `${before}${open}\n${text}\n${rest.slice(rest.indexOf(close))}`);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scale: { type: 'string', default: '1' }, only: { type: 'string' }, write: { type: 'boolean' } },
});
const { only, write } = values;
const scale = Number(values.scale);
if (write && (scale !== 1 || only || !HAVE_PEERS))
  throw new Error('--write needs a full run, with the peers installed.');
if (!HAVE_PEERS) console.error('Running without the peers. To add them: node bench/peers/install.js');

for (const name of positionals.length > 0 ? positionals : readdirSync(suites).map((file) => file.replace('.js', ''))) {
  const sections = isolated(new URL(`${name}.js`, suites), 'default', { scale, only });
  const text = sections.map(markdown).join('\n\n');
  console.log(`${text}\n`);
  if (!write) continue;
  writePart('machine', machine());
  writePart(name, text);
  for (const [file, contents] of sections.flatMap(({ files }) => Object.entries(files ?? {}))) {
    writeFileSync(new URL(file, docs), contents);
  }
  execSync('npx biome format --write performance.md ../bench/README.md', { cwd: docs });
}
