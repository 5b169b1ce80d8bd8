import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import type { ConsoleLinks } from '../../protocol/control/console.ts';
import { connect } from '../connection/connect.ts';

/** An opener that has not failed by then has become the browser. */
const OPENING_MS = 2000;

export async function openConsole({ print }: { print?: boolean }): Promise<void> {
  const client = await connect();
  const { link, oneUseLink } = await client.get<ConsoleLinks>('console-links');
  if (!print) {
    if (await opensInBrowser(oneUseLink))
      return console.error('The console is opening in your browser. If it does not, use `stackyard console --print`.');
    console.error('No browser could be started. Open this link, and keep it to yourself: it can open a root shell.');
  }
  console.log(link);
}

async function opensInBrowser(link: string): Promise<boolean> {
  const opener = process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open');
  const child = spawn(opener, [link], { detached: true, stdio: 'ignore' });
  const ended = once(child, 'exit').then(
    ([code]) => code === 0,
    () => false,
  );
  const opened = await Promise.race([ended, setTimeout(OPENING_MS, true, { ref: false })]);
  child.unref();
  return opened;
}
