import { linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { CFN_HUP_PID_FILE as PID_FILE } from '../../protocol/guest/guest-events.ts';
import { codeOf, Failure } from '../common/failure.ts';
import { draftPathFor } from '../common/files.ts';
import { log } from '../common/log.ts';

const WAIT_SECONDS = 300;

/** Holds the pid file until exit. A stale one is taken over; a running daemon is waited for. */
export async function holdPidFile(): Promise<void> {
  for (let waited = 0; !tryCreate(); waited++) {
    const owner = liveOwner();
    if (!owner) {
      rmSync(PID_FILE, { force: true });
      continue;
    }
    if (waited >= WAIT_SECONDS) throw new Failure(`cfn-hup is already running as process ${owner}`);
    if (waited === 0) log.warning(`Waiting for process ${owner} to give up ${PID_FILE}`);
    await sleep(1000);
  }
  process.on('exit', () => rmSync(PID_FILE, { force: true }));
}

/** Makes the file by a link, so that it is never seen empty. */
function tryCreate(): boolean {
  const draft = draftPathFor(PID_FILE);
  writeFileSync(draft, `${process.pid}\n`, { mode: 0o644 });
  try {
    linkSync(draft, PID_FILE);
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(draft);
  }
}

function liveOwner(): number | undefined {
  try {
    const pid = Number(readFileSync(PID_FILE, 'utf8'));
    return pid !== process.pid && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('cfn-hup') ? pid : undefined;
  } catch {
    return undefined;
  }
}
