import { type ReactNode, useState } from 'react';
import type { EventView, StackView } from '../../protocol/control/console.ts';
import { pollIntervalOf, useLive } from '../client.ts';
import { Status } from '../components/status.tsx';
import { Table } from '../components/table.tsx';
import { moment, shortType } from '../format.ts';

const PAGE = 200;

export function Events({ stack: { region, name, status } }: { stack: StackView }): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  const { data: events = [] } = useLive<EventView[]>(
    'console/events',
    { region, name, limit: `${limit}` },
    pollIntervalOf(status),
  );
  return (
    <div className="scrolls">
      <Table columns={['Time', 'Resource', 'Type', 'Status', 'Reason']}>
        {events.map((event) => (
          <tr key={event.key}>
            <td className="muted figures">{moment(event.timestamp)}</td>
            <th>{event.logicalId}</th>
            <td className="muted">{shortType(event.type)}</td>
            <td className="still">
              <Status status={event.status} />
            </td>
            <td className="prose">{event.reason}</td>
          </tr>
        ))}
      </Table>
      {events.length === limit && (
        <button type="button" className="button" onClick={() => setLimit(limit * 4)}>
          Show older events
        </button>
      )}
    </div>
  );
}
