import { FitAddon } from '@xterm/addon-fit';
import { Terminal as Xterm } from '@xterm/xterm';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { TerminalInput } from '../../protocol/control/console.ts';
import { openSocket } from '../client.ts';

export default function Terminal({ instanceId, hidden }: { instanceId: string; hidden: boolean }): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const [attempt, setAttempt] = useState(0);
  const [ending, setEnding] = useState<string>();

  useEffect(() => {
    const element = parent.current!;
    const { fontFamily, backgroundColor, color } = getComputedStyle(element);
    const theme = { background: backgroundColor, foreground: color };
    const terminal = new Xterm({ fontFamily, theme, fontSize: 13, lineHeight: 1.2, scrollback: 10_000 });
    const fit = new FitAddon();
    terminal.loadAddon(fit);
    terminal.open(element);
    // The shell needs Tab, so Shift-Tab is the keyboard's way out.
    terminal.attachCustomKeyEventHandler(({ key, shiftKey }) => !(key === 'Tab' && shiftKey));

    const send = (input: TerminalInput): void => socket.send(input);
    const sendSize = (): void => send({ columns: terminal.cols, rows: terminal.rows });
    const socket = openSocket(
      'console/terminal',
      { target: instanceId },
      {
        onOpen: sendSize,
        onBytes: (bytes) => terminal.write(bytes, () => send({ shown: bytes.length })),
        onClose: (problem) => setEnding(problem ?? 'The shell has ended.'),
      },
    );
    terminal.onData((keys) => send({ keys }));
    terminal.onResize(sendSize);
    const resizes = new ResizeObserver(() => element.clientHeight > 0 && fit.fit());
    resizes.observe(element);
    return () => {
      resizes.disconnect();
      socket.close();
      terminal.dispose();
    };
  }, [instanceId, attempt]);

  useEffect(() => {
    if (!hidden) parent.current?.querySelector('textarea')?.focus();
  }, [hidden, attempt]);

  const startAgain = (): void => {
    setEnding(undefined);
    setAttempt(attempt + 1);
  };
  return (
    <figure className="source" hidden={hidden}>
      <figcaption className="row">
        <span className="grows" role="status">
          {ending ?? 'A root shell. Secrets are not masked here. Shift-Tab leaves the terminal.'}
        </span>
        {ending && (
          <button type="button" className="button" onClick={startAgain}>
            Open another
          </button>
        )}
      </figcaption>
      <div className="shell">
        <div ref={parent} />
      </div>
    </figure>
  );
}
