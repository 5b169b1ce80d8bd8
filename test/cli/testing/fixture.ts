import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { installedPath } from '../../../src/lib/installed-path.ts';
import { run, scratchStackyard } from '../../support/stackyard.ts';

/** The built product with a temporary folder of its own, in which the homes of its cases can be seen. */
export function testingYard(variables = {}) {
  const yard = scratchStackyard(variables);
  yard.env.TMPDIR = join(yard.folder, 't');
  mkdirSync(yard.env.TMPDIR);
  const results = join(yard.folder, 'stackyard-results');
  return Object.assign(yard, {
    /** `test --json`: its JSON, with the exit `code` and `stderr` beside it. */
    async test(...args) {
      const { code, stdout, stderr } = await yard.cli(['test', '--json', ...args]);
      expect(stdout, stderr).not.toBe('');
      return { ...JSON.parse(stdout), code, stderr };
    },

    /** Starts `test` in a process group of its own, as a shell would, and waits until it has printed `text`. */
    async testUntil(text, ...args) {
      const options = { env: yard.env, cwd: yard.folder, detached: true, stdio: ['ignore', 'ignore', 'pipe'] };
      const child = spawn(installedPath('bin/stackyard'), ['test', ...args], options);
      const ended = once(child, 'close');
      let printed = '';
      child.stderr.on('data', (chunk) => (printed += chunk));
      await vi.waitFor(() => expect(printed).toContain(text), { timeout: 500_000, interval: 25 });
      return { signal: (name) => process.kill(-child.pid, name), printed: () => printed, ended };
    },

    caseHomes: () =>
      readdirSync(yard.env.TMPDIR)
        .filter((name) => name.startsWith('stackyard-case'))
        .map((name) => join(yard.env.TMPDIR, name)),

    /** The text of each file that `test` wrote, by its path. */
    written: () =>
      Object.fromEntries(
        readdirSync(results, { recursive: true })
          .filter((name) => /\.(log|xml)$/.test(name))
          .map((name) => [name, readFileSync(join(results, name), 'utf8')]),
      ),

    /** The report as a strict XML parser reads it: each test's name, and the tag and text of its verdict. */
    async junit() {
      const script = `import json, sys, xml.etree.ElementTree as tree
print(json.dumps([[test.get('name'), *(part for verdict in test for part in (verdict.tag, verdict.text))]
                  for test in tree.parse(sys.argv[1]).iter('testcase')]))`;
      const parsed = await run('python3', ['-c', script, join(results, 'junit.xml')]);
      expect(parsed.stderr).toBe('');
      return JSON.parse(parsed.stdout);
    },
  });
}

export const verdicts = ({ checks }) =>
  checks.map(({ name, status, message }) => [name, status, message].filter(Boolean));
