// Deploys every template in a folder, looks at the result, deletes the stack, and prints a table of the outcomes.
import { relative, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { tryTemplate } from './corpus/attempt.mjs';
import { findTemplates } from './corpus/templates.mjs';

const USAGE =
  'Usage: npm run corpus -- FOLDER [--no-boot] [--only REGEX] [--jobs N] [--minutes N] [--mirror URL=PATH]...';
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'no-boot': { type: 'boolean', default: false },
    only: { type: 'string', default: '' },
    jobs: { type: 'string', default: '2' },
    minutes: { type: 'string', default: '10' },
    mirror: { type: 'string', multiple: true, default: [] },
  },
});
if (positionals.length !== 1 || !(options.jobs >= 1 && options.minutes > 0)) {
  console.error(USAGE);
  process.exit(2);
}

const folder = resolve(process.env.INIT_CWD ?? '', positionals[0]);
const all = findTemplates(folder);
const chosen = all.filter(({ file }) => new RegExp(options.only).test(file));
const settings = {
  all,
  serveFlags: [...(options['no-boot'] ? ['--no-boot'] : []), ...options.mirror.map((each) => `--mirror=${each}`)],
  boot: !options['no-boot'],
  patienceMs: options.minutes * 60_000,
};

const results = new Map();
const queue = chosen.values();
async function work() {
  for (const template of queue) {
    const result = await tryTemplate(template, settings);
    results.set(template, result);
    console.error(`${results.size}/${chosen.length} ${result.verdict} ${relative(folder, template.file)}`);
  }
}
await Promise.all(Array.from({ length: Number(options.jobs) }, work));

const cell = (text) => String(text).replace(/\s+/g, ' ').replaceAll('|', '\\|').slice(0, 400);
console.log('| Template | Result | Seconds | Detail |\n|---|---|---|---|');
for (const template of chosen) {
  const { verdict, seconds, detail } = results.get(template);
  console.log(`| ${[relative(folder, template.file), verdict, seconds, detail].map(cell).join(' | ')} |`);
}
const passed = [...results.values()].filter(({ verdict }) => verdict === 'passed').length;
console.log(`\n${passed} of ${chosen.length} completed and deleted cleanly.`);
process.exitCode = passed === chosen.length ? 0 : 1;
