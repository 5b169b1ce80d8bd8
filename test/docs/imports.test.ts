import { readdirSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { run, scratchStackyard } from '../support/stackyard.ts';

const importsOf = (path) => [
  `import { thing } from '${path}';`,
  `import type { Thing } from '${path}';`,
  `export { thing } from '${path}';`,
  `await import('${path}');`,
];

test('the linter keeps the folders of src/ to their table of imports, at every depth and in every form', async () => {
  const yard = scratchStackyard({ STACKYARD_NO_BOOT: '1' });
  onTestFinished(() => yard.dispose());
  const copy = (path) => yard.write(path, readFileSync(installedPath(path), 'utf8'));
  copy('.oxlintrc.json');
  await run(process.execPath, [copy('scripts/import-rules.mjs')]);

  const plant = (from, to) =>
    [0, 1, 2].flatMap((depth) =>
      importsOf(`${'../'.repeat(depth + 1)}${to}/thing.ts`).map((text, form) =>
        relative(yard.folder, yard.write(`src/${from}/${'inner/'.repeat(depth)}${to}-${form}.ts`, text)),
      ),
    );
  // Nothing imports the command line, so a folder that the table lacks shows here.
  const folders = readdirSync(installedPath('src')).filter((folder) => folder !== 'cli');
  const wrong = [...folders.flatMap((folder) => plant(folder, 'cli')), ...plant('engine', 'aws')];
  for (const folder of folders) plant(folder, 'lib');
  plant('aws', 'engine');
  yard.write('src/engine/inner/sibling.ts', "import { thing } from '../aws/thing.ts';");

  const { stdout } = await run(installedPath('node_modules/.bin/oxlint'), ['--format', 'json'], { cwd: yard.folder });
  const refused = JSON.parse(stdout).diagnostics.filter(({ code }) => code.includes('no-restricted-imports'));
  expect(refused.map(({ filename }) => filename).sort()).toEqual(wrong.sort());
});
