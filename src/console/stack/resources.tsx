import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { StackView } from '../../protocol/control/console.ts';
import { Marks } from '../components/marks.tsx';
import { Status } from '../components/status.tsx';
import { Table } from '../components/table.tsx';
import { inWords, shortType } from '../format.ts';
import { toStack } from '../page-paths.ts';

export const GROUP_TYPE = 'AWS::AutoScaling::AutoScalingGroup';

export function Resources({ stack, selected }: { stack: StackView; selected?: string }): ReactNode {
  const [filter, setFilter] = useState('');
  const shown = stack.resources.filter(({ logicalId, type, physicalId, status = '' }) =>
    [logicalId, type, physicalId, inWords(status)].join(' ').toLowerCase().includes(filter.trim().toLowerCase()),
  );
  return (
    <div className="scrolls">
      <input
        type="search"
        aria-label="Filter resources"
        placeholder="Filter by name, type, id or status"
        value={filter}
        onChange={({ target }) => setFilter(target.value)}
      />
      <Table columns={['Resource', 'Type', 'Status', 'Physical id']}>
        {shown.map((resource) => (
          <tr key={resource.logicalId} aria-current={resource.logicalId === selected}>
            <th>
              <Link href={toStack(stack, 'resources', resource.logicalId)}>{resource.logicalId}</Link>
            </th>
            <td className="muted">
              {shortType(resource.type)} <Marks {...resource} />
            </td>
            <td>
              <Status status={resource.status} />
            </td>
            <td className="value muted">{resource.physicalId}</td>
          </tr>
        ))}
      </Table>
      {shown.length === 0 && <p className="muted">No resource matches.</p>}
    </div>
  );
}
