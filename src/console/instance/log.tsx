import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { InstanceView, LogStart } from '../../protocol/control/console.ts';
import type { InstanceLogs } from '../../protocol/control/control.ts';
import { openSocket, useLive } from '../client.ts';
import { Empty } from '../components/empty.tsx';
import { LogView } from './log-view.ts';

/** A guest's logs are saved a moment after it stops, so even those are asked for now and then. */
const AT_REST_MS = 5000;

export default function Log({ instance, name }: { instance: InstanceView; name: string }): ReactNode {
  const isFollowed = instance.live && instance.logFiles.includes(name);
  return isFollowed ? <LiveLog target={instance.id} file={name} /> : <LogEnd instance={instance} name={name} />;
}

function LiveLog({ target, file }: { target: string; file: string }): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const [request, setRequest] = useState({ whole: false });
  const [skippedBytes, setSkippedBytes] = useState(0);
  const [isEmpty, setIsEmpty] = useState(true);
  const [ending, setEnding] = useState<string>();

  useEffect(() => {
    const view = new LogView(parent.current!);
    const decoder = new TextDecoder();
    const socket = openSocket<LogStart>(
      'console/log',
      { target, file, ...(request.whole && { whole: '' }) },
      {
        onOpen: () => setEnding(undefined),
        onMessage: (start) => setSkippedBytes(start.skippedBytes),
        onBytes(bytes) {
          view.add(decoder.decode(bytes));
          setIsEmpty(false);
        },
        onClose: (problem) => setEnding(problem ?? 'The guest has stopped or is rebooting.'),
      },
    );
    return () => {
      socket.close();
      view.destroy();
    };
  }, [target, file, request]);

  return (
    <figure className="source">
      <figcaption className="row">
        <span className="grows" role="status">
          {ending ?? (isEmpty ? `Nothing in ${file} yet. Lines appear as they are written.` : `Following ${file}`)}
        </span>
        {skippedBytes > 0 && <span>The first {(skippedBytes / 1e6).toFixed(1)} MB are not shown.</span>}
        {skippedBytes > 0 && !request.whole && (
          <button type="button" className="button" onClick={() => setRequest({ whole: true })}>
            Load them
          </button>
        )}
        {ending && (
          <button type="button" className="button" onClick={() => setRequest({ ...request })}>
            Follow again
          </button>
        )}
      </figcaption>
      <div ref={parent} className="code" />
    </figure>
  );
}

/** The console of a running guest is no file to follow, so it is asked for again and again. */
function LogEnd({ instance: { id, live }, name }: { instance: InstanceView; name: string }): ReactNode {
  const { data } = useLive<InstanceLogs>('logs', { target: id }, live ? undefined : AT_REST_MS);
  const text = data?.logs.find((log) => log.name === name)?.text;
  if (text === undefined) {
    const why = data?.logs.length ? `The guest wrote nothing to ${name}.` : 'The instance has not booted.';
    return data && <Empty title="No such log">{why}</Empty>;
  }
  return (
    <figure className="source">
      <figcaption>
        {live ? 'Following' : 'The end of'} {name === 'console' ? 'the console' : name}
      </figcaption>
      <GrowingText text={text} />
    </figure>
  );
}

function GrowingText({ text }: { text: string }): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<LogView>(null);
  useEffect(() => {
    const made = (view.current = new LogView(parent.current!));
    return () => made.destroy();
  }, []);
  useEffect(() => view.current!.show(text), [text]);
  return <div ref={parent} className="code" />;
}
