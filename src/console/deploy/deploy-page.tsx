import { type ReactNode, useId } from 'react';
import type { LastRequest, StackAddress } from '../../protocol/console.ts';
import { useAnswer } from '../server.ts';
import { DeployForm } from './deploy-form.tsx';
import { BLANK } from './draft.ts';

/** Given a stack, the form starts with what was last asked of it. */
export default function DeployPage({ region = BLANK.region, name = BLANK.name }: Partial<StackAddress>): ReactNode {
  // New with each visit, so that an answer from before the last deployment is never used.
  const visit = useId();
  const { data, error } = useAnswer<LastRequest>('console/last-request', { region, name }, name ? visit : undefined);
  return (!name || data || error) && <DeployForm initial={{ ...BLANK, ...data, region, name }} />;
}
