import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { parse, stringify } from 'yaml';
import { readParameters } from '../../src/cli/input/parameters.ts';
import { readChecksFile } from '../../src/cli/testing/checks-file.ts';
import { UsageError } from '../../src/cli/usage-error.ts';
import { fuzz, INHERITED, ODD_TEXTS } from './fuzz.ts';

const folder = mkdtempSync(join(tmpdir(), 'stackyard-fuzz-'));
afterAll(() => rmSync(folder, { recursive: true }));

const SYNTAX = [...'{}[],:-#&*!|>"\'?\t\n '.split(''), '&a ', '*a', '---\n', '<<: ', '!!set ', '!!binary '];
const manual = readFileSync(new URL('../../docs/testing.md', import.meta.url), 'utf8');
const CHECKS = Array.from(manual.matchAll(/```yaml\n# (\S+)\n(.*?)```/gs), ([, name, text]) =>
  name === 'givens.yaml' ? { given: parse(text) } : name.endsWith('.test.yaml') ? parse(text) : [],
).flat();

/** What a reader makes of a text, which must be the same when the text is saved on Windows. */
async function readBothWays(read, text) {
  const results = [];
  for (const saved of [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`]) {
    writeFileSync(join(folder, 'file.yaml'), saved);
    results.push(
      await read(join(folder, 'file.yaml')).catch((error) =>
        error instanceof UsageError ? error.message : Promise.reject(error),
      ),
    );
  }
  expect(JSON.stringify(results[1])).toBe(JSON.stringify(results[0]));
  return results[0];
}

fuzz('a checks file is read, or refused with its name', 200, async (dice, note) => {
  const checks = dice.pick(CHECKS);
  const text = note(dice.oneIn(3) ? dice.garble(stringify(checks), SYNTAX) : stringify(dice.mutate(checks)));
  const result = await readBothWays(readChecksFile, text);
  if (typeof result === 'string') expect(result).toContain(folder.split('/').at(-1));
});

fuzz('parameters read back from every form of file, and a garbled one is at worst refused', 150, async (dice, note) => {
  const entries = dice.some(3, (index) => [dice.pick([`Key${index}`, INHERITED[index]]), dice.pick(ODD_TEXTS)]);
  const form = dice.pick([
    Object.fromEntries(entries),
    { Parameters: Object.fromEntries(entries) },
    entries.map((entry) => entry.join('=')),
    entries.map(([ParameterKey, ParameterValue]) => ({ ParameterKey, ParameterValue })),
  ]);
  const read = (text) => readBothWays((file) => readParameters(file, []), note(text));
  const text = JSON.stringify(form, null, 2);
  expect(Object.entries(await read(text))).toEqual(entries);
  await read(dice.oneIn(2) ? dice.garble(stringify(form), SYNTAX) : JSON.stringify(dice.mutate(form)));
});
