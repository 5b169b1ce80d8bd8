import type { ReactNode } from 'react';
import type { Review } from '../../protocol/console.ts';
import { fileName } from '../format.ts';

export interface Place {
  file: string;
  line?: number;
}

export function Findings(props: { findings: Review['findings']; onPlace: (place: Place) => void }): ReactNode {
  const { findings, onPlace } = props;
  return (
    <section className="stacked" aria-label="Findings">
      <h2>Check</h2>
      {findings.length === 0 && <p className="notice good">No faults were found.</p>}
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
