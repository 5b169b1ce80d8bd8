import { type CSSProperties, type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Timeline as Data, Span, StackView } from '../../protocol/control/console.ts';
import { pollIntervalOf, useLive } from '../client.ts';
import { Empty } from '../components/empty.tsx';
import { duration } from '../format.ts';
import { toStack } from '../page-paths.ts';
import { SpanPanel } from './span-panel.tsx';

interface Row {
  span: Span;
  depth: number;
  open: boolean;
}

const TICK_STEPS_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 2e4, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5];
const MOST_TICKS = 7;

export function Timeline({ stack, selected }: { stack: StackView; selected?: string }): ReactNode {
  const { region, name, status } = stack;
  const { data } = useLive<Data>('console/timeline', { region, name }, pollIntervalOf(status));
  const [opened, setOpened] = useState<Record<string, boolean>>({});
  const [criticalOnly, setCriticalOnly] = useState(false);
  if (!data) return null;
  if (data.spans.length === 0) return <Empty title="Nothing has run">The last deployment touched no resource.</Empty>;

  const total = Math.max(1, data.end - data.start);
  const percent = (ms: number): string => `${(100 * ms) / total}%`;
  const step = TICK_STEPS_MS.find((each) => total / each <= MOST_TICKS) ?? total / MOST_TICKS;
  const ticks = Array.from({ length: Math.ceil((total * 0.94) / step) }, (_, index) => index * step);
  const chosen = withDescendants(data.spans).find(({ id }) => id === selected);
  // A group's guests do the same, so only those that matter start open.
  const isOpen = (span: Span): boolean =>
    opened[span.id] ??
    (span.kind !== 'instance' ||
      span.critical ||
      span.state === 'failed' ||
      withDescendants(span.children).some((each) => each === chosen));
  const rowsOf = (spans: Span[], depth: number): Row[] =>
    spans
      .filter(({ critical }) => critical || !criticalOnly)
      .flatMap((span) => [
        { span, depth, open: isOpen(span) },
        ...(isOpen(span) ? rowsOf(span.children, depth + 1) : []),
      ]);

  return (
    <>
      <div className="timeline" style={{ '--tick': percent(step) } as CSSProperties}>
        <header className="row">
          <strong>{duration(total)}</strong>
          <span className="muted grows">for the last deployment</span>
          <label className="row">
            <input type="checkbox" checked={criticalOnly} onChange={({ target }) => setCriticalOnly(target.checked)} />
            Only the <i className="critical-mark" /> critical path
          </label>
        </header>
        <div className="axis">
          <div className="track">
            {ticks.map((tick) => (
              <span key={tick} style={{ left: percent(tick) }}>
                {tick === 0 ? '0' : duration(tick)}
              </span>
            ))}
          </div>
        </div>
        <ol>
          {rowsOf(data.spans, 0).map(({ span, depth, open }) => {
            const length = (span.end ?? data.end) - span.start;
            return (
              <li
                key={span.id}
                className={`span ${span.kind} ${span.state}${span.critical ? ' critical' : ''}`}
                style={{ '--depth': depth } as CSSProperties}
                aria-current={span === chosen}
              >
                {span.children.length > 0 && (
                  <button
                    type="button"
                    aria-expanded={open}
                    aria-label={`Inside ${span.label}`}
                    onClick={() => setOpened({ ...opened, [span.id]: !open })}
                  />
                )}
                <Link href={toStack(stack, 'timeline', span.id)} title={span.label}>
                  <span className="label clipped">{span.label}</span>
                  <span className="muted figures">{span.kind === 'signal' ? '' : duration(length)}</span>
                  {span.critical ? <i className="critical-mark" role="img" aria-label="on the critical path" /> : <i />}
                  <span className="track">
                    <i className="bar" style={{ left: percent(span.start - data.start), width: percent(length) }} />
                  </span>
                </Link>
              </li>
            );
          })}
        </ol>
      </div>
      {chosen && <SpanPanel stack={stack} span={chosen} timeline={data} />}
    </>
  );
}

function withDescendants(spans: Span[]): Span[] {
  return spans.flatMap((span) => [span, ...withDescendants(span.children)]);
}
