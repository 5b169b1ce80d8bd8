import type { ReactNode } from 'react';
import type { Effect, PlannedChange, PlannedResource, StackPlan } from '../../protocol/plan.ts';
import { shortType } from '../format.ts';
import type { Tone } from '../parts/status.tsx';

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

export function Changes({ plan }: { plan: StackPlan }): ReactNode {
  const changes = plan.operation === 'create' ? additions(plan.waves, '') : plan.changes;
  return (
    <section className="stacked" aria-label="Changes">
      <h2>
        Changes to {plan.stack} in {plan.region}
      </h2>
      {changes.length === 0 && plan.errors.length === 0 && <p className="muted">No resource would change.</p>}
      <ul className="changes">
        {changes.map(({ resource, type, effect, changed, message }) => (
          <li key={resource}>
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
      {plan.notes.map((note) => (
        <p key={note} className="notice">
          {note}
        </p>
      ))}
    </section>
  );
}

function additions(waves: PlannedResource[][], prefix: string): PlannedChange[] {
  return waves.flat().flatMap(({ resource, type, waitsFor, nested }) => [
    {
      resource: prefix + resource,
      type,
      effect: 'add',
      changed: [],
      message: waitsFor ? `Waits for ${waitsFor}.` : '',
    },
    ...additions(nested?.waves ?? [], `${prefix}${resource}/`),
  ]);
}
