import { existsSync } from 'node:fs';
import type { Warning } from '../../init/model.ts';
import { METADATA_ADDRESS } from '../../lib/aws-hosts.ts';
import type { JsonPath } from '../../lib/json.ts';
import {
  GUEST_EVENTS_PATH,
  GUEST_MARKER_FILE,
  type StepEvent,
  type WarningEvent,
} from '../../protocol/guest/guest-events.ts';
import type { LeniencyName } from '../../protocol/leniencies.ts';
import { redact } from './failure.ts';
import { log } from './log.ts';

// This file reports a helper's steps and warnings to Stackyard, when it runs in a guest.

const BATCH_DELAY_MS = 50;
const BATCH_SIZE = 200;
/** The answer waits for the server's write to its disk, which can take seconds on a busy machine. */
const TIMEOUT_MS = 15_000;
/** The router takes a connection by itself, so only a guest's own firewall makes one hang. */
const CONNECT_TIMEOUT_MS = 3000;

export const inGuest = existsSync(GUEST_MARKER_FILE);
const queue: (StepEvent | WarningEvent)[] = [];
let timer: NodeJS.Timeout | undefined;
let sending = Promise.resolve();

/** Tells Stackyard, if this is one of its guests. Never waits and never fails. */
export function report(event: StepEvent | WarningEvent): void {
  if (!inGuest) return;
  queue.push(event.kind === 'step' ? { ...event, at: Date.now() } : event);
  timer ??= setTimeout(() => void flushEvents(), BATCH_DELAY_MS);
}

export function warn(warning: Warning, resource?: string): void {
  const place = warning.path ? ` (at ${placeOf(warning.path)})` : '';
  log.warning(warning.lenient ? `Not portable to AWS: ${warning.message}${place}` : warning.message + place);
  report({ kind: 'warning', ...warning, message: redact(warning.message), resource });
}

/** Warns about one place in the metadata. */
export interface Warner {
  /** Warns of something that works here and not on AWS. */
  tolerate: (message: string, name: LeniencyName) => void;
  /** Warns of something that has no effect, here or on AWS. */
  ignore: (message: string) => void;
}

export function warnerFor(path?: JsonPath, resource?: string): Warner {
  return {
    tolerate: (message, name) => warn({ message, lenient: true, name, path }, resource),
    ignore: (message) => warn({ message, lenient: false, path }, resource),
  };
}

export function placeOf(path: JsonPath): string {
  return path.join(' > ');
}

export function flushEvents(): Promise<void> {
  clearTimeout(timer);
  timer = undefined;
  sending = sending.then(async () => {
    while (queue.length > 0) {
      const batch = queue.splice(0, BATCH_SIZE);
      const outcome = await post(batch);
      // What has piled up meanwhile is dropped, so that the exit is held for one time-out at most.
      if (outcome === 'timed-out') queue.length = 0;
      // While a router is being replaced there is no link. They go with the next report.
      if (outcome === 'unreachable') return void queue.unshift(...batch);
    }
  });
  return sending;
}

async function post(events: unknown[]): Promise<'sent' | 'timed-out' | 'unreachable'> {
  const { request } = await import('node:http');
  return new Promise((resolve) => {
    const options = {
      host: METADATA_ADDRESS,
      path: GUEST_EVENTS_PATH,
      method: 'POST',
      headers: { 'Content-Type': 'application/json' },
      timeout: CONNECT_TIMEOUT_MS,
    };
    const outgoing = request(options, (response) => response.resume());
    // This limit replaces the other once the connection is made.
    outgoing
      .setTimeout(TIMEOUT_MS, () => {
        resolve('timed-out');
        outgoing.destroy();
      })
      .on('response', () => resolve('sent'))
      .on('error', () => resolve('unreachable'))
      .end(JSON.stringify(events));
  });
}
