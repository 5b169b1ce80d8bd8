import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterAll, expect, test } from 'vitest';
import { BuildLog } from '../../../src/compute/images/build-log.ts';

const folder = mkdtempSync(join(tmpdir(), 'stackyard-build-log-'));
afterAll(() => rmSync(folder, { recursive: true }));

const hundred = (line) => Array.from({ length: 100 }, (_, index) => line(index + 1));
const OUTPUTS = {
  apt: [
    '2 upgraded, 98 newly installed, 0 to remove and 0 not upgraded.',
    ...hundred((n) => `Unpacking lib${n} (1.0) ...`),
    ...hundred((n) => `Setting up lib${n} (1.0) ...`),
  ],
  dnf: [
    ...hundred((n) => `  Installing       : lib${n}-1.0.x86_64      ${n}/100 `),
    ...hundred((n) => `  Verifying        : lib${n}-1.0.x86_64      ${n}/100 `),
  ],
};

test.each(Object.entries(OUTPUTS))('the output of %s goes to a file, and four lines are shown', async (name, lines) => {
  const shown = [];
  const file = join(folder, `${name}.log`);
  const output = `${lines.join('\n')}\n`;
  await new BuildLog(file, 'Installing', (line) => shown.push(line)).record(Readable.from([output]));
  expect(shown).toEqual(['Installing', 'Installing: 25%', 'Installing: 50%', 'Installing: 75%']);
  expect(readFileSync(file, 'utf8')).toBe(output);
});
