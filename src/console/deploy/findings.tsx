import type { ReactNode } from 'react';
import type { Review } from '../../protocol/console.ts';
import { fileName } from '../format.ts';

export interface Place {
  file: string;
  line?: number;
}

export function Tally({ findings }: Pick<Review, 'findings'>): ReactNode {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  if (errors > 0) return <span className="tag bad">{counted(errors, 'error')}</span>;
  if (findings.length > 0) return <span className="tag undoing">{counted(findings.length, 'warning')}</span>;
  return <span className="tag good">no faults found</span>;
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function Findings(props: { findings: Review['findings']; onPlace: (place: Place) => void }): ReactNode {
  const { findings, onPlace } = props;
  if (findings.length === 0) return null;
  return (
    <section className="stacked" aria-label="Findings">
      <h2>Findings</h2>
      {findings.map(({ file, line, severity, rule, message }, index) => (
        <button
          key={index}
          type="button"
          className={`notice ${severity === 'error' ? 'bad' : ''}`}
          onClick={() => onPlace({ file, line })}
        >
          {message}
          <small className="muted">
            {severity} · {rule} · {fileName(file)}, line {line}
          </small>
        </button>
      ))}
    </section>
  );
}
