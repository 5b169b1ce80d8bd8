import type { ReactNode } from 'react';
import { inWords } from '../format.ts';

export type Tone = 'good' | 'busy' | 'undoing' | 'bad' | 'idle';

/** The tones of the statuses of stacks, resources, instances, targets and groups. The first match counts. */
const TONES: [RegExp, Tone][] = [
  [/failed$|^unhealthy$|ROLLBACK_COMPLETE$/i, 'bad'],
  [/^REVIEW|^DELETE_(COMPLETE|SKIPPED)/, 'idle'],
  [/ROLLBACK|^DELETE|^(draining|terminating|stopping|shutting-down)$/i, 'undoing'],
  [/IN_?PROGRESS$|^(pending|initial)$/i, 'busy'],
  [/COMPLETE$|^(running|healthy|InService|Successful)$/, 'good'],
];

export function toneOf(status = ''): Tone {
  return TONES.find(([pattern]) => pattern.test(status))?.[1] ?? 'idle';
}

export function Status({ status = 'waiting' }: { status?: string }): ReactNode {
  return (
    <span className={`status ${toneOf(status)}`} title={status}>
      <i className="dot" />
      {inWords(status)}
    </span>
  );
}

export function Dot({ status = 'waiting' }: { status?: string }): ReactNode {
  return <i className={`dot ${toneOf(status)}`} role="img" aria-label={inWords(status)} title={inWords(status)} />;
}
