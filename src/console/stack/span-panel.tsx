import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Span, StackView, Timeline } from '../../protocol/control/console.ts';
import type { InstanceLogs } from '../../protocol/control/control.ts';
import { useAnswer } from '../client.ts';
import { Output } from '../components/output.tsx';
import { Panel } from '../components/panel.tsx';
import { duration, inWords } from '../format.ts';
import { toInstance, toStack } from '../page-paths.ts';
import { StackSource } from './stack-source.tsx';

/** A step reports its own output. These kinds of span leave theirs in a log. */
const LOG_BY_KIND: Partial<Record<Span['kind'], string>> = { boot: 'console', 'user-data': 'cloud-init-output.log' };
const LINES_SHOWN = 200;

export function SpanPanel({ stack, span, timeline }: { stack: StackView; span: Span; timeline: Timeline }): ReactNode {
  const { kind, label, state, start, end = timeline.end, message, place, instanceId } = span;
  const output = useOutput(span);
  return (
    <Panel title={label} closed={toStack(stack, 'timeline')}>
      <p className="row wraps">
        <span className={`tag ${state === 'failed' ? 'bad' : ''}`}>{inWords(state)}</span>
        <span className="muted grows">
          at {duration(start - timeline.start)}
          {kind !== 'signal' && `, for ${duration(end - start)}`}
        </span>
        {instanceId && <Link href={toInstance(instanceId)}>Full logs</Link>}
      </p>
      {message && <p className={state === 'failed' ? 'notice bad' : undefined}>{message}</p>}
      {output && <Output text={output} />}
      {!output && kind === 'step' && (
        <p className="muted">{state === 'running' ? 'Its output comes when it ends.' : 'It printed nothing.'}</p>
      )}
      {place && <StackSource stack={stack} place={place} />}
    </Panel>
  );
}

function useOutput({ kind, state, output, children, instanceId = '' }: Span): string | undefined {
  const log = LOG_BY_KIND[kind];
  const { data } = useAnswer<InstanceLogs>('logs', { target: instanceId }, log && state);
  if (kind === 'config') return children.flatMap((step) => step.output ?? []).join('\n');
  if (!log) return output;
  const text = data?.logs.find(({ name }) => name.endsWith(log))?.text;
  return text?.trimEnd().split('\n').slice(-LINES_SHOWN).join('\n');
}
