import type { ReactNode } from 'react';
import type { FormFinding } from '../../protocol/control/console.ts';
import type { Tone } from '../components/status.tsx';
import { fileName } from '../format.ts';

export interface Place {
  file: string;
  line?: number;
}

/** Only a preview asks the server whether it would take the request, so only a preview finds no faults. */
export function Tally(props: { findings: FormFinding[]; previewed: boolean; refused: boolean }): ReactNode {
  const { findings, previewed, refused } = props;
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  if (refused) return <span className="tag bad">would be refused</span>;
  if (errors > 0) return <span className="tag bad">{counted(errors, 'error')}</span>;
  if (findings.length > 0) return <span className="tag undoing">{counted(findings.length, 'warning')}</span>;
  return previewed && <span className="tag good">no faults found</span>;
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function Findings(props: { findings: FormFinding[]; onPlace: (place: Place) => void }): ReactNode {
  const { findings, onPlace } = props;
  if (findings.length === 0) return null;
  return (
    <section className="stacked" aria-label="Findings">
      <h2>Findings</h2>
      {findings.map(({ file, line, severity, rule, message }, index) => {
        const className = `notice ${severity === 'error' ? 'bad' : ''}`;
        return file === undefined ? (
          <p key={index} className={className}>
            {message}
          </p>
        ) : (
          <button key={index} type="button" className={className} onClick={() => onPlace({ file, line })}>
            {message}
            <small className="muted">
              {severity} · {rule} · {fileName(file)}, line {line}
            </small>
          </button>
        );
      })}
    </section>
  );
}

/** Says something about the form as a whole, with a button that deals with it. */
export function Notice(props: { tone: Tone; action: string; onAction: () => void; children: ReactNode }): ReactNode {
  return (
    <p className={`notice ${props.tone}`}>
      {props.children}{' '}
      <button type="button" className="link" onClick={props.onAction}>
        {props.action}
      </button>
    </p>
  );
}
