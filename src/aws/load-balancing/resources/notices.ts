import type { Action } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Resource } from '../../../engine/contract.ts';
import { lenient } from '../../common/resources/notices.ts';
import { isRouting } from '../rule-actions.ts';

export const NO_LOGS = 'no log is written, and the bucket and its policy are not checked';

export function noteCertificate(resource: Resource<unknown>, property: string): void {
  const message = "The listener presents a certificate from Stackyard's own authority, which only guests trust.";
  resource.notice({ kind: 'note', message, path: ['Properties', property] });
}

export function noteActions(resource: Resource<unknown>, property: string, actions: Action[]): void {
  for (const { Type } of actions.filter((action) => !isRouting(action))) {
    lenient(
      resource,
      'listener-authentication',
      property,
      `The ${Type} action is skipped: every request passes as if it were authenticated.`,
    );
  }
}
