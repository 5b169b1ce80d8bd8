import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';

/** Runs CommonJS that has `server`, in a process group of its own, until it prints a line. */
export async function withLibrary(yard, script) {
  const temporary = join(yard.folder, 'temporary');
  mkdirSync(temporary);
  const program = `require('stackyard').startServer().then(async (server) => { ${script} })`;
  const env = { ...yard.env, TMPDIR: temporary, NODE_NO_WARNINGS: '1' };
  const child = spawn('node', ['-e', program], {
    cwd: installedPath(''),
    env,
    detached: true,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const ended = once(child, 'close');
  const printed = String(await Promise.race([once(child.stdout, 'data'), ended])).trim();
  return {
    printed,
    ended,
    kill: () => process.kill(-Number(child.pid), 'SIGKILL'),
    clearedUp: () => vi.waitFor(() => expect(readdirSync(temporary)).toEqual([]), 120_000),
  };
}
