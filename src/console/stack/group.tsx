import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { GroupView, StackView } from '../../protocol/control/console.ts';
import { pollIntervalOf, Refusal, useLive } from '../client.ts';
import { Status, toneOf } from '../components/status.tsx';
import { Table } from '../components/table.tsx';
import { moment } from '../format.ts';
import { toInstance } from '../page-paths.ts';

export function Group({ stack, logicalId }: { stack: StackView; logicalId: string }): ReactNode {
  const { region, name, status } = stack;
  const { data, error } = useLive<GroupView>(
    'console/group',
    { region, name, resource: logicalId },
    pollIntervalOf(status),
  );
  if (error instanceof Refusal) return <p className="muted">{error.message}</p>;
  if (!data) return null;
  const { sizes, members, activities } = data;
  const inService = members.filter(({ state }) => state === 'InService').length;
  const outdated = members.filter((member) => member.outdated).length;
  const doing = stack.resources.find((each) => each.logicalId === logicalId && each.status?.endsWith('PROGRESS'));
  return (
    <section className="group" aria-label={logicalId}>
      <header className="row wraps">
        <h2 title={data.name}>{logicalId}</h2>
        <span className="muted">
          {inService} of {sizes.desired} in service{outdated > 0 && `, ${outdated} outdated`} · size {sizes.min} to{' '}
          {sizes.max}
        </span>
      </header>
      {doing?.reason && <p className="notice busy">{doing.reason}</p>}
      <ul className="cards">
        {members.map((member) => (
          <Member key={member.id} {...member} />
        ))}
      </ul>
      <Table columns={['Time', 'Status', 'Activity']}>
        {activities.map((activity) => (
          <tr key={activity.key}>
            <td className="muted figures">{moment(activity.startedAt)}</td>
            <td>
              <Status status={activity.status} />
            </td>
            <td className="prose">
              {activity.description}
              <div className="muted">{activity.cause}</div>
            </td>
          </tr>
        ))}
      </Table>
    </section>
  );
}

function Member(member: GroupView['members'][number]): ReactNode {
  const { id, state, unhealthy, zone, source, outdated, progress, targets } = member;
  const status = unhealthy ? 'unhealthy' : state;
  const worst = targets.find((target) => target.state !== 'healthy')?.state ?? status;
  return (
    <li className={`card member ${toneOf(worst)}`}>
      <header className="row">
        <Link href={toInstance(id)} className="value grows">
          {id}
        </Link>
        <Status status={status} />
      </header>
      <p className="row muted">
        <span className="clipped" title={source}>
          {zone} · {source}
        </span>
        {outdated && <span className="tag undoing">outdated</span>}
      </p>
      {(unhealthy ?? progress) && <p className="muted clipped">{unhealthy ?? progress}</p>}
      {targets.map((target) => (
        <p key={target.pool} className="row" title={target.description}>
          <span className="clipped grows">{target.pool}</span>
          <Status status={target.state} />
        </p>
      ))}
    </li>
  );
}
