import type { ReactNode } from 'react';
import type { SourceView, Span, StackView } from '../../protocol/control/console.ts';
import { useAnswer } from '../client.ts';
import { Source } from '../components/source.tsx';

/** Shows the stack's template or, given a place, that line of its own or a nested stack's. */
export function StackSource({ stack, place }: { stack: StackView; place?: Span['place'] }): ReactNode {
  const { region, name, id, changedAt, status } = stack;
  const query = { region, name, ...(place && { name: place.stack, path: JSON.stringify(place.path) }) };
  // A rollback brings back the earlier template.
  const version = [id, changedAt, !place && status.includes('ROLLBACK')].join();
  const { data } = useAnswer<SourceView>('console/source', query, version);
  return data && <Source {...data} />;
}
