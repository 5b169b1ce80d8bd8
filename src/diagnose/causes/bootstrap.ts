import type { BootstrapFacts, Finding } from '../facts.ts';
import { unpreparedDisk } from './disks.ts';
import { failedStep, failedUserData } from './failures.ts';
import { withGuestLimit } from './guest-limits.ts';
import { ignoredUserData } from './ignored-user-data.ts';
import { disconnectionIn, interruptedBootstrap } from './interruptions.ts';
import { missingSignal } from './missing-signal.ts';
import { misdirectedSignal } from './uncounted-signals.ts';

const CARRIAGE_RETURNS =
  ' The user data has CRLF line ends, which the shell takes as part of each line: save it with LF.';

/** The first thing that went wrong in a guest's bootstrap, if anything did. Each kind hides those that follow from it. */
export function diagnoseBootstrap(facts: BootstrapFacts): Finding | undefined {
  const interrupted = interruptedBootstrap(facts);
  if (interrupted) return interrupted;
  const found =
    failedStep(facts) ??
    misdirectedSignal(facts) ??
    failedUserData(facts) ??
    ignoredUserData(facts) ??
    missingSignal(facts) ??
    unpreparedDisk(facts);
  if (!found) return undefined;
  const finding = withGuestLimit(facts, found);
  if ((finding.path.includes('Metadata') && !finding.scriptLine) || !keepsCarriageReturns(facts.userData))
    return { ...finding, message: finding.message + disconnectionIn(facts) };
  return { ...finding, cause: 'crlf', message: finding.message + CARRIAGE_RETURNS };
}

/** cloud-init converts a script's line ends only if its first line has one. */
function keepsCarriageReturns(userData: string): boolean {
  return userData.startsWith('#!') && userData.includes('\r\n') && !/^.*\r\n/.test(userData);
}
