import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ResourceView, StackView } from '../../protocol/control/console.ts';
import { Marks } from '../components/marks.tsx';
import { Panel } from '../components/panel.tsx';
import { Dot, Status } from '../components/status.tsx';
import { toInstance, toStack } from '../page-paths.ts';
import { GROUP_TYPE } from './resources.tsx';
import { StackSource } from './stack-source.tsx';

export function ResourcePanel(props: { stack: StackView; resource: ResourceView; closed: string }): ReactNode {
  const { stack, resource, closed } = props;
  const { logicalId, type, status, physicalId, reason, failure, progress, notices, instances, nested } = resource;
  return (
    <Panel title={logicalId} closed={closed}>
      <div className="row wraps">
        <Status status={status} />
        <span className="muted">{type}</span>
        <Marks {...resource} />
      </div>
      {physicalId && <p className="value muted">{physicalId}</p>}
      {reason !== failure && (progress ?? reason) && <p>{progress ?? reason}</p>}
      {failure && <p className="notice bad">{failure}</p>}
      {notices.map((notice) => (
        <p key={notice} className="notice">
          {notice}
        </p>
      ))}
      {nested && <Link href={toStack({ region: stack.region, name: nested })}>Open the nested stack</Link>}
      {type === GROUP_TYPE && <Link href={toStack(stack, 'groups')}>See its instances' health</Link>}
      {instances.map(({ id, state }) => (
        <div key={id} className="row">
          <Dot status={state} />
          <code className="grows">{id}</code>
          <Link href={toInstance(id)} className="button">
            Logs
          </Link>
          {state === 'running' && (
            <Link href={toInstance(id, 'terminal')} className="button">
              Terminal
            </Link>
          )}
        </div>
      ))}
      <StackSource stack={stack} place={{ stack: stack.name, path: ['Resources', logicalId] }} />
    </Panel>
  );
}
