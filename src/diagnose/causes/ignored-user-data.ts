import { FOR_WINDOWS, runsNothing } from '../../bootstrap/user-data.ts';
import { type BootstrapFacts, type Finding, hasFinished, userDataPath } from '../facts.ts';
import { quoted } from './wording.ts';

// This file explains user data that cloud-init did not run.

/** JSON, or a word or a setting on each line: something for the image's own software to read, and no script gone wrong. */
export function isPlainData({ userData, wait }: BootstrapFacts): boolean {
  const text = userData.trim();
  if (wait !== undefined || text === '' || !runsNothing(userData) || /#!|#cloud-config/.test(text)) return false;
  return /^[{[]/.test(text) || text.split('\n').every((line) => /^([\w.-]+ ?[=:] ?)?\S*$/.test(line.trim()));
}

/** User data that cloud-init did not run, and that therefore reported no error. */
export function ignoredUserData(facts: BootstrapFacts): Finding | undefined {
  const { userData, userDataOutput } = facts;
  const path = userDataPath(facts);
  if (!hasFinished(facts)) return undefined;
  if (FOR_WINDOWS.test(userData.trim())) {
    const message =
      'The user data is for Windows, and Stackyard boots Linux only. This says nothing of what AWS would do.';
    return { cause: 'unsupported', message, path, scriptLine: 1 };
  }
  if (userData.trim() !== '' && runsNothing(userData) && !isPlainData(facts)) {
    const start = userData.startsWith('\ufeff') ? 'a byte-order mark' : quoted(userData.trim().split('\n', 1)[0] ?? '');
    const message = `cloud-init ran nothing: the user data starts with ${start}, and must start with #! or #cloud-config.`;
    return { cause: 'not-a-script', message, path, scriptLine: 1 };
  }
  // cloud-init's result does not have this, as it only warns.
  const complaint = /\[WARNING\]: Failed loading yaml blob\. (.*)/.exec(userDataOutput)?.[1];
  if (complaint === undefined) return undefined;
  const cure = /#xdc/.test(complaint)
    ? ' A MIME part with accents needs `; charset="utf-8"` in its Content-Type and base64 as its encoding.'
    : '';
  return {
    cause: 'bad-cloud-config',
    message: `cloud-init skipped a #cloud-config that it could not read: ${complaint}.${cure}`,
    path,
  };
}
