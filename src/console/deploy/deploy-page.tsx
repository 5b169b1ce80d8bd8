import { type ReactNode, useId, useState } from 'react';
import type { LastRequest, StackAddress } from '../../protocol/control/console.ts';
import { Refusal, useAnswer } from '../client.ts';
import { Empty } from '../components/empty.tsx';
import { DeployForm } from './deploy-form.tsx';
import { BLANK } from './draft.ts';

/** Given a stack, the form starts with what was last asked of it. */
export default function DeployPage({ region = BLANK.region, name = BLANK.name }: Partial<StackAddress>): ReactNode {
  const [starts, setStarts] = useState(0);
  // The version is new with each visit, so that an answer from before the last deployment is never used.
  const version = `${useId()} ${starts}`;
  const { data, error } = useAnswer<LastRequest>('console/last-request', { region, name }, name ? version : undefined);
  if (name && !data)
    return error instanceof Refusal && <Empty title="This stack cannot be deployed again">{error.message}</Empty>;
  const initial = { ...BLANK, ...data, inherits: data !== undefined, region, name };
  return <DeployForm key={version} initial={initial} onStartOver={() => setStarts(starts + 1)} />;
}
