import { lazy, type ReactNode, Suspense, useState } from 'react';
import { Link } from 'wouter';
import { isBusy } from '../../lib/statuses.ts';
import type { StackAddress, StackView, Verdict } from '../../protocol/control/console.ts';
import { pollIntervalOf, Refusal, useAnswer, useLive } from '../client.ts';
import { Empty } from '../components/empty.tsx';
import { Heading } from '../components/heading.tsx';
import { OutsideLink } from '../components/outside-link.tsx';
import { Status } from '../components/status.tsx';
import { type Tab, Tabs } from '../components/tabs.tsx';
import { toDeploy, toStack } from '../page-paths.ts';
import { Cause } from './cause.tsx';
import { DeleteButton } from './delete-button.tsx';
import { Events } from './events.tsx';
import { Group } from './group.tsx';
import { ResourcePanel } from './resource-panel.tsx';
import { GROUP_TYPE, Resources } from './resources.tsx';
import { StackSource } from './stack-source.tsx';
import { Summary } from './summary.tsx';
import { Timeline } from './timeline.tsx';

const Graph = lazy(() => import('./graph.tsx'));
const LINKS_SHOWN = 3;

const intervalFor = (stack?: StackView): number => pollIntervalOf(stack?.status);

export function StackPage({ address, tab, item }: { address: StackAddress; tab?: string; item?: string }): ReactNode {
  const { data: stack, error } = useLive<StackView>('console/stack', { ...address }, intervalFor);
  if (stack) return <Shown key={stack.id} stack={stack} tab={tab} item={item} />;
  return error instanceof Refusal && <Empty title="This stack cannot be shown">{error.message}</Empty>;
}

/** The last verdict on this deployment, which stays in view while a newer one is on its way. */
function useVerdict({ region, name, verdictVersion }: StackView): Verdict | undefined {
  const { data } = useAnswer<Verdict>('console/verdict', { region, name }, verdictVersion);
  const [kept, keep] = useState(data);
  if (data !== kept && (data || verdictVersion === undefined)) keep(data);
  return kept;
}

function Shown({ stack, tab, item }: { stack: StackView; tab?: string; item?: string }): ReactNode {
  const verdict = useVerdict(stack);
  const { resources, status, statusReason, parents } = stack;
  const failed = verdict !== undefined && verdict.diagnosis.length > 0;
  const groups = resources.filter(({ type }) => type === GROUP_TYPE);
  const tabs: Tab[] = [
    ...(failed ? [{ name: 'cause', label: 'Cause' }] : []),
    { name: 'graph', label: 'Graph' },
    { name: 'timeline', label: 'Timeline' },
    { name: 'resources', label: 'Resources', count: resources.length },
    ...(groups.length > 0 ? [{ name: 'groups', label: 'Groups', count: groups.length }] : []),
    { name: 'summary', label: 'Outputs and parameters' },
    { name: 'events', label: 'Events' },
    { name: 'template', label: 'Template' },
  ];
  const current = tabs.find(({ name }) => name === tab)?.name ?? (failed ? 'cause' : 'graph');
  const selected = ['graph', 'resources'].includes(current) && resources.find(({ logicalId }) => logicalId === item);
  const done = resources.filter((resource) => resource.status && !isBusy(resource.status)).length;
  const links = stack.outputs.flatMap(({ key, url }) => (url ? <OutsideLink key={key} url={url} label={key} /> : []));
  return (
    <>
      <Heading
        title={stack.logicalId ?? stack.name}
        trail={parents.map((parent) => ({ label: parent.logicalId ?? parent.name, href: toStack(parent) }))}
        status={
          <span role="status">
            <Status status={status} />
          </span>
        }
        actions={
          <>
            {links.length > 0 && <span className="row links">{links.slice(0, LINKS_SHOWN)}</span>}
            {parents.length === 0 && (
              <Link href={toDeploy(stack)} className="button">
                Deploy again
              </Link>
            )}
            {parents.length === 0 && status !== 'DELETE_COMPLETE' && <DeleteButton stack={stack} />}
          </>
        }
      >
        <p className={statusReason?.startsWith('Delete canceled') ? 'notice bad' : 'muted summary'}>
          {(isBusy(status) ? undefined : statusReason) ?? stack.description ?? stack.region}
        </p>
      </Heading>
      <Tabs tabs={tabs} current={current} hrefOf={(name) => toStack(stack, name)} />
      {status === 'CREATE_IN_PROGRESS' && (
        <progress value={done} max={resources.length} aria-label="Resources created" />
      )}
      <div className="view">
        <Suspense>
          {current === 'cause' && verdict && <Cause stack={stack} verdict={verdict} item={item} />}
          {current === 'graph' && <Graph stack={stack} selected={item} />}
          {current === 'timeline' && <Timeline stack={stack} selected={item} />}
          {current === 'resources' && <Resources stack={stack} selected={item} />}
          {current === 'groups' && (
            <div className="scrolls">
              {groups.map(({ logicalId }) => (
                <Group key={logicalId} stack={stack} logicalId={logicalId} />
              ))}
            </div>
          )}
          {current === 'summary' && <Summary stack={stack} warnings={verdict?.warnings ?? []} />}
          {current === 'events' && <Events stack={stack} />}
          {current === 'template' && <StackSource stack={stack} />}
        </Suspense>
        {selected && <ResourcePanel stack={stack} resource={selected} closed={toStack(stack, current)} />}
      </div>
    </>
  );
}
