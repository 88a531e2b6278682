// node bench/run.js [suite ...] [--scale 0.01] [--only text]
import { parseArgs } from 'node:util';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scale: { type: 'string', default: '1' }, only: { type: 'string' } },
});
for (const name of positionals) {
  const { default: suite } = await import(`./suites/${name}.js`);
  for (const { title, columns, rows } of await suite({ scale: Number(values.scale), only: values.only })) {
    console.log(`\n${title}\n${[columns, ...rows].map((row) => row.join(' | ')).join('\n')}`);
  }
}
