import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { run } from '../lib/run.ts';
import type { Agent } from './agent.ts';
import { CONNECTION_LOST, type FromCommand, onLines, sendLine, type ToCommand } from './messages.ts';

// This file lets a process of the container stand for a command in the machine, so the server runs both alike.

const SOCKET = '/run/machine/commands.sock';
const RETRY_MS = 100;

/** Passes each connection's messages to the agent and back. */
export function serveCommands(agent: Agent): void {
  createServer((socket) => {
    const send = agent.open((message) => sendLine(socket, message));
    onLines(socket, send);
    socket.on('error', () => {}).on('close', () => send({ kind: 'detach' }));
  }).listen(SOCKET);
}

/** Runs a command in the machine on this process's streams, once the machine has booted that far, and ends as it does. */
export async function execute(command: string[]): Promise<void> {
  const { stdin, stdout } = process;
  const size = (): { columns: number; rows: number } => ({ columns: stdout.columns, rows: stdout.rows });
  // The machine's terminal does the echoing and the line endings.
  if (stdin.isTTY) await run(['sh', '-c', 'stty raw -echo </dev/tty']);
  const socket = await connectWhenServed(SOCKET);
  const send = (message: ToCommand): void => sendLine(socket, message);
  const exit = (status: number): void =>
    void stdout.write('', () => process.stderr.write('', () => process.exit(status)));

  send({ kind: 'start', command, ...(stdin.isTTY && { terminal: { ...size(), name: process.env.TERM ?? 'dumb' } }) });
  stdout.on('resize', () => send({ kind: 'resize', ...size() }));
  stdin.on('end', () => send({ kind: 'end-input' }));
  stdin.on('data', (data: Buffer) => {
    stdin.pause();
    send({ kind: 'input', data: data.toString('base64') });
  });
  onLines<FromCommand>(socket, (message) => {
    if (message.kind === 'taken') stdin.resume();
    else if (message.kind === 'exit') exit(message.status);
    else process[message.stream].write(message.data, 'base64', () => send({ kind: 'taken' }));
  });
  socket.on('error', () => {}).on('close', () => exit(CONNECTION_LOST));
}

export async function connectWhenServed(path: string): Promise<Socket> {
  for (;;) {
    const socket = connect(path);
    if (await once(socket, 'connect').catch(() => false)) return socket;
    await sleep(RETRY_MS);
  }
}
