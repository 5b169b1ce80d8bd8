import { createLogUpdate } from 'log-update';
import { isBusy, isFailed, type ResourceStatus, type StackStatus } from '../../lib/statuses.ts';
import { informativeReason, type Progress, type Update } from './line-progress.ts';
import { oneLine, secondsSince, styled, table } from './text.ts';

interface Row {
  name: string;
  type: string;
  status: ResourceStatus;
  /** The step now running, or why it failed. */
  detail: string;
  failed: boolean;
  start: number;
  end?: number;
}

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

/** A table of the resources, redrawn in place. */
export class LiveProgress implements Progress {
  private readonly draw = createLogUpdate(process.stderr, { showCursor: true });
  private readonly timer = setInterval(() => this.redraw(), FRAME_MS);
  private readonly start = performance.now();
  private readonly rows = new Map<string, Row>();
  private status: StackStatus | undefined;

  constructor(private readonly stackName: string) {}

  show(update: Update): void {
    if (update.type === 'note') this.draw.persist(oneLine(update.message));
    else if (update.type === 'stack') {
      // The stack of an earlier attempt has gone, and a new one starts with an empty table.
      if (this.status === 'DELETE_COMPLETE') this.rows.clear();
      this.status = update.status;
    } else if (update.type === 'resource')
      this.rows.set(update.resource, nextRow(this.rows.get(update.resource), update));
    else {
      const row = this.rows.get(update.resource);
      if (row && !row.failed) row.detail = oneLine(update.text);
    }
  }

  finish(): void {
    clearInterval(this.timer);
    for (const row of this.rows.values()) if (!row.failed) row.detail = '';
    this.redraw();
    this.draw.done();
  }

  private redraw(): void {
    if (this.status === undefined && this.rows.size === 0) return;
    const { columns, rows: height } = process.stderr;
    const all = [...this.rows.values()];
    const shown = mostTelling(
      all,
      Math.max(1, height - 3 - all.filter((row) => row.detail).slice(0, height / 2).length),
    );
    const cells = table(shown.map((row) => [row.name, row.type, row.status, secondsSince(row.start, row.end)]));
    const lines = shown.flatMap((row, index) => [
      `${markOf(row)} ${cells[index]?.slice(0, columns - 3)}`,
      ...(row.detail ? [styled(row.failed ? 'red' : 'dim', `    ${row.detail}`.slice(0, columns - 1))] : []),
    ]);
    if (shown.length < all.length) lines.push(styled('dim', `  and ${all.length - shown.length} more`));
    this.draw(
      [`${styled('bold', this.stackName)}  ${this.status ?? ''}  ${secondsSince(this.start)}`, ...lines].join('\n'),
    );
  }
}

function nextRow(
  row: Row | undefined,
  { resource, resourceType, status, reason, recorded }: Extract<Update, { type: 'resource' }>,
): Row {
  const now = performance.now();
  return {
    name: resource,
    type: resourceType.replace(/^AWS::/, '') + (recorded ? ' (recorded)' : ''),
    status,
    // Why it failed stays in view through the rollback.
    detail: row?.failed ? row.detail : informativeReason(reason),
    failed: row?.failed === true || isFailed(status),
    start: row && row.end === undefined ? row.start : now,
    end: isBusy(status) ? undefined : now,
  };
}

/** When the terminal cannot hold them all, rows that are failing or running come before those that are done. */
function mostTelling(rows: Row[], room: number): Row[] {
  const rank = (row: Row): number => (row.failed ? 0 : isBusy(row.status) ? 1 : 2);
  const kept = new Set(rows.toSorted((a, b) => rank(a) - rank(b)).slice(0, room));
  return rows.filter((row) => kept.has(row));
}

function markOf({ status, failed }: Row): string {
  if (isBusy(status)) return styled('cyan', SPINNER.charAt(Math.floor(performance.now() / FRAME_MS) % SPINNER.length));
  return failed ? styled('red', '✗') : styled('green', '✓');
}
