import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { runIn } from '../../src/operations/guests/run-in.ts';

/** Runs a command with a terminal in a guest that is this machine. As with an engine, detaching ends nothing. */
async function inTerminal(command, closed) {
  const started = [];
  const exec = async (_id, { command: [program, ...args] }) => {
    const child = spawn(program, args);
    const exitCode = once(child, 'exit').then(([code, signal]) => signal ?? code);
    started.push({ child, exitCode });
    return {
      stdin: child.stdin.on('error', () => {}),
      stdout: child.stdout,
      stderr: child.stderr,
      exitCode,
      detach() {},
    };
  };
  const parts = { compute: { machines: { exec } } };
  const terminal = { name: 'xterm', columns: 80, rows: 24 };
  const shell = await runIn(parts, { id: 'i-1', image: {}, state: 'running' }, { command, terminal }, closed);
  return { shell, watcher: started[1] };
}

test('a shell is hung up when its client goes', async () => {
  const client = new AbortController();
  const { shell } = await inTerminal(['sleep', '50'], client.signal);
  client.abort();
  expect(await shell.exitCode).toBe('SIGHUP');
});

test('so is one whose client went while it was starting', async () => {
  const { shell } = await inTerminal(['sleep', '50'], AbortSignal.abort());
  expect(await shell.exitCode).toBe('SIGHUP');
});

test('so is one whose server dies, which closes what it had open', async () => {
  const { shell, watcher } = await inTerminal(['sleep', '50'], new AbortController().signal);
  watcher.child.stdin.destroy();
  expect(await shell.exitCode).toBe('SIGHUP');
});

test('a shell that ends gives only its own output and status, and its process id is left alone', async () => {
  const client = new AbortController();
  const { shell, watcher } = await inTerminal(
    ['sh', '-c', 'read line; echo "$line $0"; exit 4', "it's"],
    client.signal,
  );
  shell.stdin.write('typed\n');
  expect([await text(shell.stdout), await shell.exitCode]).toEqual(["typed it's\n", 4]);
  client.abort();
  // A `kill` would have found no such process, and failed.
  expect(await watcher.exitCode).toBe(0);
});
