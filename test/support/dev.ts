import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, vi } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';

const PATIENCE = { timeout: 600_000, interval: 25 };

/** Runs `dev --json` in a `scratchStackyard`. In a concurrent test, give the context's `onTestFinished`. */
export function startDev(yard, args, whenFinished = onTestFinished) {
  const child = spawn(installedPath('bin/stackyard'), ['dev', ...args, '--json'], { env: yard.env, cwd: yard.folder });
  const closed = once(child, 'close');
  const outcomes = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let unread = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (unread += text));
  whenFinished(() => void child.kill());

  /** What it printed since the last call, up to the end of `text`. */
  async function printed(text) {
    await vi.waitUntil(() => unread.includes(text) || child.exitCode !== null, PATIENCE);
    expect(unread).toContain(text);
    const said = unread.slice(0, unread.indexOf(text) + text.length);
    unread = unread.slice(said.length);
    return said;
  }

  return {
    printed,
    /** The next deployment's JSON, with what it printed as `stderr`. */
    async next() {
      const stderr = await printed('Watching for a save');
      expect(stderr).toMatch(/^(Ready in|Failed\.)/m);
      return { ...JSON.parse((await outcomes.next()).value), stderr };
    },
    type: (line) => child.stdin.write(`${line}\n`),
    async interrupt() {
      child.kill('SIGINT');
      const [code] = await closed;
      return { code, stderr: unread };
    },
  };
}
