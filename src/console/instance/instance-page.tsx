import { lazy, type ReactNode, Suspense, useState } from 'react';
import type { InstanceView } from '../../protocol/control/console.ts';
import { Refusal, useLive } from '../client.ts';
import { Empty } from '../components/empty.tsx';
import { Heading } from '../components/heading.tsx';
import { Marks } from '../components/marks.tsx';
import { Status } from '../components/status.tsx';
import { Tabs } from '../components/tabs.tsx';
import { fileName } from '../format.ts';
import { toInstance, toStack } from '../page-paths.ts';

const Log = lazy(() => import('./log.tsx'));
const Terminal = lazy(() => import('./terminal.tsx'));

export function InstancePage({ id, tab }: { id: string; tab?: string }): ReactNode {
  const { data: instance, error } = useLive<InstanceView>('console/instance', { target: id });
  // The shell starts when it is first looked at, and lives on while the logs are.
  const [hasShell, setHasShell] = useState(false);
  if (tab === 'terminal' && !hasShell) setHasShell(true);
  if (!instance)
    return error instanceof Refusal && <Empty title="This instance cannot be shown">{error.message}</Empty>;

  const { stack, resource, group, state, live, type, zone, privateAddress, publicAddress, image } = instance;
  const logs = [...instance.logFiles, 'console'];
  const log = tab === 'terminal' ? undefined : (logs.find((each) => fileName(each) === tab) ?? logs[0]);
  const tabs = [...logs.map(fileName).map((name) => ({ name, label: name })), { name: 'terminal', label: 'Terminal' }];
  const trail = stack ? [{ label: stack.name, href: toStack(stack) }] : [];
  if (stack && group) trail.push({ label: group, href: toStack(stack, 'groups') });
  return (
    <>
      <Heading title={group ? id : resource} trail={trail} status={<Status status={state} />}>
        <p className="muted">
          {[id, type, zone, privateAddress, publicAddress, image].filter(Boolean).join(' · ')} <Marks {...instance} />
        </p>
      </Heading>
      <Tabs tabs={tabs} current={fileName(log ?? 'terminal')} hrefOf={(name) => toInstance(id, name)} />
      <div className="view">
        <Suspense>{log && <Log key={`${log} ${live}`} instance={instance} name={log} />}</Suspense>
        <Suspense>{hasShell && live && <Terminal instanceId={id} hidden={log !== undefined} />}</Suspense>
        {!log && !live && (
          <Empty title="There is no guest to open a shell in">
            {state === 'running' ? 'The server runs with --no-boot.' : `The instance is ${state}.`}
            {state === 'terminated' && ' Its logs remain. Deploy with rollback off to keep a failed guest.'}
          </Empty>
        )}
      </div>
    </>
  );
}
