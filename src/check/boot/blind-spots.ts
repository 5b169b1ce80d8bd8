import type { Place } from '../finding.ts';
import { isShell } from '../shell/words.ts';
import { holesIn, isOpen } from '../text.ts';
import { textsOf } from './machines.ts';
import { type Boot, type CallEvent, callsOf } from './model.ts';

/** Programs that run code which the template does not hold. */
const RUNS_OTHER_CODE =
  /^(python[\d.]*|ruby|perl|node|php|pwsh|java|make|npm|npx|eval|docker(-compose)?|podman|ansible.*|chef.*|cinc.*|puppet|salt.*|crontab|at)$/;
const SYSTEM_PROGRAM = /^(\/usr)?\/s?bin\/[^/]+$|^\/etc\/(rc\.d\/)?init\.d\//;

export interface BlindSpot {
  /** The stack's name is handed to something other than the helpers, or `pattern` occurs in text that was not read. */
  knowsStack: boolean;
  place?: Place;
}

/** Where a boot runs code that cannot be read here, which may do the thing that `pattern` looks for. */
export function blindSpotOf(boot: Boot, pattern: RegExp): BlindSpot | undefined {
  const calls = callsOf(boot);
  const read = new Set([...boot.scripts.keys()].map(({ text }) => text.value));
  const unread = [
    ...boot.parts.filter(({ format }) => format !== 'ignored' && format !== 'cloud-config'),
    ...boot.files.values(),
  ].flatMap(({ text }) => (read.has(text.value.replaceAll('\r\n', '\n')) || read.has(text.value) ? [] : text.value));
  const inArguments = calls.flatMap(({ helper, call }) =>
    helper || (/^(echo|printf|logger|ln|chmod|ls|which)$/.test(call.program) && call.writes.length === 0)
      ? []
      : call.words,
  );
  const documents = [...boot.scripts.keys()].flatMap((script) => script.documents);
  const isForeign = boot.parts.some(
    (part) => part.format === 'foreign' || (part.format === 'cloud-config' && part.config.opaque),
  );
  if (isForeign || [...unread, ...inArguments, ...documents].some((text) => pattern.test(text)))
    return { knowsStack: true };

  const blind = calls.find(runsUnreadCode);
  if (!blind && !boot.lostTrack) return undefined;
  const stacksIn = (texts: string[]): number =>
    texts.flatMap(holesIn).filter((name) => name.startsWith('AWS::Stack')).length;
  const toHelpers = stacksIn(calls.flatMap(({ helper, call }) => (helper ? call.words : [])));
  const handedOn = stacksIn(textsOf(boot).filter((text) => !text.includes('[main]'))) > toHelpers;
  return { knowsStack: handedOn || isOpen(blind?.call.words[0] ?? ''), place: blind?.call.place };
}

function runsUnreadCode({ call, helper, runs, children }: CallEvent): boolean {
  const [first = ''] = call.words;
  if (helper || children.length > 0) return false;
  if (runs || isOpen(first) || RUNS_OTHER_CODE.test(call.program)) return true;
  if (isShell(call.program) || call.program === 'source' || call.program === '.') return true;
  return first.includes('/') && !SYSTEM_PROGRAM.test(first);
}
