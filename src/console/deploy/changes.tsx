import type { ReactNode } from 'react';
import type { Preview, StackAddress } from '../../protocol/control/console.ts';
import type { Effect } from '../../protocol/control/plan.ts';
import type { Tone } from '../components/status.tsx';
import { shortType } from '../format.ts';

const TONES: Record<Effect, Tone> = {
  add: 'good',
  remove: 'bad',
  replace: 'bad',
  'may-replace': 'undoing',
  interrupt: 'undoing',
  roll: 'undoing',
  'cfn-hup': 'busy',
  update: 'busy',
};

const DESTRUCTIVE: Effect[] = ['remove', 'replace', 'may-replace'];

/** Stands inside the form, which cannot be sent until the user has agreed to what it would destroy. */
export function Changes({ stack, preview }: { stack: StackAddress; preview: Preview }): ReactNode {
  const { changes, notes } = preview;
  const lost = changes.filter(({ effect }) => DESTRUCTIVE.includes(effect)).map(({ resource }) => resource);
  return (
    <section className="stacked" aria-label="Changes">
      <h2>
        Changes to {stack.name} in {stack.region}
      </h2>
      {changes.length === 0 && <p className="muted">No resource would change.</p>}
      {lost.length > 0 && (
        <label className="notice bad row">
          <input type="checkbox" required />
          Remove or replace {lost.join(', ')}. What they hold is lost, unless a policy keeps it.
        </label>
      )}
      <ul className="changes">
        {changes.map(({ resource, type, effect, changed, message }) => (
          <li key={`${effect} ${resource}`}>
            <div className="row">
              <span className={`tag ${TONES[effect]}`}>{effect}</span>
              <strong className="grows">{resource}</strong>
              <span className="muted clipped">{shortType(type)}</span>
            </div>
            {message && (
              <small className="muted">{changed.length > 0 ? `${changed.join(', ')}: ${message}` : message}</small>
            )}
          </li>
        ))}
      </ul>
      {notes.map((note) => (
        <p key={note} className="notice">
          {note}
        </p>
      ))}
    </section>
  );
}
