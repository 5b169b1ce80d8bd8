// Guests meet blocked names, refused calls and dropped packets all the time, and mostly get over them. One is the cause
// of a failure only if it came while the failing command ran, and that command's text, output or status bears it out.
import { outlineOf } from '../../bootstrap/shell/statements.ts';
import { isOwnLimit } from '../../lib/api-error.ts';
import type { BlockedEvent, MetadataRefusedEvent, NamedDrop, Refusal } from '../../protocol/guest/reported-events.ts';
import { type BootstrapFacts, eventsOf, type Obstacle } from '../facts.ts';
import {
  byTolerance,
  type Command,
  isClient,
  isSingleCall,
  joined,
  lastWordsOf,
  mayUseNetwork,
  needsProductOf,
  partsOf,
  readsFrom,
} from './commands.ts';
import { fullDisk, missingDevice } from './disks.ts';
import { droppedTraffic } from './drops.ts';
import { unmetNeed } from './needs.ts';
import { sentence } from './wording.ts';

/** How a command shows that one obstacle was its own. */
interface Signs {
  /** Matches a statement that would meet it. */
  isNamedBy: (text: string) => boolean;
  /** Matches what a program says on meeting it. */
  isToldBy: (words: string) => boolean;
  /** The statuses with which curl and wget then end. */
  statuses: number[];
  /** It leaves a client waiting, where the others give it an answer at once. */
  stalls?: boolean;
  /** A client that names it cannot succeed, so it need not have said so. */
  isFatal?: boolean;
}

/** The status of a command that `timeout` has ended. */
const TIMED_OUT = 124;
const DENIAL = /AccessDenied|Unauthorized|AuthorizationError/;
const UNRESOLVED = /resol(ve|ving|ution)|not known|ENOTFOUND|EAI_AGAIN|no such host|UnknownHost/i;
const UNRESOLVED_NAME = /(?:host|resolve|address|ENOTFOUND):? ['‘]?([\w-]+(?:\.[\w-]+)+)/;
/** What a guest is told when the host is served, and the file on it is not. */
const UNSERVED = /NoSuchBucket|Stackyard blocked|(\(|error:? |: )40[34]\b/i;
/** What a guest is told when its connection or request went no further than this host, or the proxy. */
const BROKEN =
  /reset|(connection|socket) (closed|aborted|hang)|empty reply|\bEOF\b|certificate|\b(SSL|TLS)|\b502\b|not known|name resolution/i;
const UNANSWERED = /timed? ?out|ETIMEDOUT|unreachable|(not|n't|failed to|unable to) connect|no response/i;
const REFUSED = /connection refused|ECONNREFUSED|(not|n't|failed to|unable to) connect/i;
const MISSING =
  /command not found|: not found|Unable to locate package|No package .* available|No match for|no installation candidate|does not have \S+ available/i;
/** Text that adds a package source or pipes a download to a shell. Neither fails when its host cannot be had. */
const SUPPLIES = /\| *(sudo.* )?(ba)?sh\b|\bdeb .*http|add-(apt-)?repo|baseurl|\.repo\b/;

/** What stood in the way of a command. `told` is what the diagnosis quotes already. */
export function obstacleTo(facts: BootstrapFacts, command: Command, told = ''): Obstacle | undefined {
  const belongs = (times: (number | undefined)[], signs: Signs): boolean =>
    times.some((at) => at === undefined || (command.start <= at && at <= command.end)) && shows(command, signs);
  const full = fullDisk(facts, command);
  if (full) return full;
  const { events } = facts;
  // A client asks for an SRV record only in passing, and does without.
  const hosts = eventsOf(events, 'blocked').filter(({ host }) => !host.startsWith('_'));
  const blocked = hosts.filter((each) => belongs([each.at], signsOfBlocked(each)));
  const likeliest = blocked.findLast(({ host }) => lastWordsOf(command).includes(host)) ?? blocked.at(-1);
  if (likeliest) return blockedHost(likeliest, `${command.text}\n${command.output}`);

  const refusal = eventsOf(events, 'refused').findLast((each) => belongs([each.at], signsOfRefusal(each)));
  if (refusal) return refusedCall(refusal, told);

  const unread = eventsOf(events, 'metadata-refused').findLast((each) => belongs([each.at], signsOfMetadata(each)));
  if (unread) return refusedMetadata(unread);

  return (
    droppedTraffic(eventsOf(events, 'snapshot'), (drop) => belongs(drop.attempts ?? [undefined], signsOfDrop(drop))) ??
    missingDevice(facts, command) ??
    unmetNeed(facts, command)
  );
}

function shows(command: Command, { isNamedBy, isToldBy, statuses, stalls = false, isFatal = false }: Signs): boolean {
  const { decisive, tolerated, isStraight } = byTolerance(command);
  const isNamed = isNamedBy(decisive.text);
  if (!mayUseNetwork(decisive) || (isNamedBy(tolerated.text) && !isNamed)) return false;
  const words = lastWordsOf(command);
  const isSuspect = isNamed || !command.inexact;
  if (command.state === 'waiting') return stalls && isSuspect;
  if (command.state === 'retrying') return isToldBy(words) || isNamed || (isSuspect && (stalls || isClient(decisive)));
  if (isSingleCall(command) && (stalls || isClient(decisive))) return true;
  if (stalls && command.status === TIMED_OUT) return true;
  if (isToldBy(words) || (statuses.includes(command.status ?? 0) && isClient(decisive))) return true;
  return decisive.texts
    .flatMap((text) => text.split('&&'))
    .filter(isNamedBy)
    .some((statement) => {
      // What comes after a failed download complains only of its input.
      if (/[^|]\|[^|]/.test(statement)) return /stdin|tar:/.test(words);
      return needsProductOf(words, statement) || (isFatal && isStraight && isClient(joined([statement])));
    });
}

function signsOfBlocked({ host, isServed, reason }: BlockedEvent): Signs {
  const bucket = host.split('.s3')[0];
  const isNamedBy = (text: string): boolean => text.includes(host) || text.includes(`s3://${bucket}`);
  if (reason) {
    const isToldBy = (words: string): boolean =>
      UNRESOLVED_NAME.test(words) && UNRESOLVED.test(words) ? words.includes(host) : BROKEN.test(words);
    return { isNamedBy, isToldBy, statuses: [4, 5, 6, 35, 52, 55, 56, 60] };
  }
  return {
    isNamedBy,
    isToldBy: (words) =>
      (isServed ? UNSERVED : UNRESOLVED).test(words) && (words.includes(host) || !UNRESOLVED_NAME.test(words)),
    statuses: [4, 6],
    isFatal: true,
  };
}

function signsOfRefusal({ code, message }: Refusal): Signs {
  return {
    isNamedBy: (text) => /(^|[\s(/])aws\s/.test(text),
    isToldBy: (words) =>
      [code, message || code].some((part) => words.includes(part)) || /\(40\d\)|error:? 40\d/i.test(words),
    statuses: [22],
  };
}

function signsOfMetadata({ path }: MetadataRefusedEvent): Signs {
  return {
    isNamedBy: (text) => asksFor(text, path),
    isToldBy: (words) => /\b401\b/.test(words),
    statuses: [6, 22],
  };
}

function signsOfDrop({ by, to, port }: NamedDrop): Signs {
  if (by === 'private-address')
    return { isNamedBy: (text) => text.includes(to), isToldBy: (words) => REFUSED.test(words), statuses: [4, 7] };
  return {
    isNamedBy: (text) => text.includes(to) || new RegExp(`[\\s:/]${port}\\b`).test(text),
    isToldBy: (words) => UNANSWERED.test(words),
    statuses: [4, 28],
    stalls: true,
    isFatal: true,
  };
}

/**
 * An obstacle that an earlier command met without failing, and that left `command` without something: a variable that
 * stayed empty, a package source, or what an installer should have installed. `before` are the texts that ran before it.
 */
export function earlierObstacle(facts: BootstrapFacts, command: Command, before: string[]): Obstacle | undefined {
  const events = facts.events.filter(({ at = 0 }) => at <= command.end);
  const { decisive } = byTolerance(command);
  const statements = [...before, command.text]
    .flatMap((text) => outlineOf(text).statements)
    .flatMap((statement) => partsOf(statement).decisive ?? []);
  const inputs = [decisive.text];
  for (const statement of statements.toReversed()) {
    if (readsFrom(inputs.join('\n'), statement)) inputs.push(statement);
  }
  const substituted = inputs.filter((text) => /\$\(|`|>/.test(text));
  const unread = eventsOf(events, 'metadata-refused').findLast(({ path }) =>
    substituted.some((text) => asksFor(text, path) && !/metadata-token/i.test(text)),
  );
  if (unread) return refusedMetadata(unread);

  const isMissing = command.status === 127 || (mayUseNetwork(decisive) && MISSING.test(lastWordsOf(command)));
  const suppliers = isMissing ? statements.filter((each) => SUPPLIES.test(each)) : [];
  const text = [...inputs.slice(1), ...suppliers].join('\n');
  const blocked = eventsOf(events, 'blocked').findLast(({ host }) => text.includes(`//${host}`));
  if (blocked) return blockedHost(blocked, text);

  const refusal = eventsOf(events, 'refused').findLast(({ message }) => {
    const action = /perform: \w+:(\w+)/.exec(message)?.[1];
    return action && text.replaceAll('-', '').includes(` ${action.toLowerCase()}`);
  });
  return refusal && refusedCall(refusal, '');
}

/** A script may keep the start of the URL in a variable. */
export function asksFor(text: string, path: string): boolean {
  return text.includes(`/${path.split('/').at(-1)}`);
}

export function refusedMetadata({ path, reason }: MetadataRefusedEvent): Obstacle {
  const why = {
    'no-token':
      'The instance requires IMDSv2, and the request had no token. Get one with a PUT to /latest/api/token, and send it as X-aws-ec2-metadata-token.',
    'bad-token': 'Its IMDSv2 token was not valid, or had expired.',
    disabled: "The instance's MetadataOptions have HttpEndpoint disabled.",
  }[reason];
  return { cause: 'metadata-refused', message: `The metadata service refused to give ${path}. ${why}` };
}

export function blockedHost({ host, reason }: BlockedEvent, text: string): Obstacle {
  if (reason) return { cause: 'download-blocked', message: reason };
  const urls = text.match(/https?:\/\/[^\s'"`?]*[^\s'"`?:.,)]/g) ?? [];
  const url = urls.find((each) => each.includes(host) && !/[$@]/.test(each)) ?? `https://${host}/`;
  const isRegistry = url.startsWith(`https://${host}/v2/`);
  const mirror = isRegistry ? `https://${host}=URL, where URL is that of a registry of yours` : `${url}=PATH`;
  return {
    cause: 'download-blocked',
    message: `The egress mode keeps guests from ${host}. Serve with --mirror ${mirror}, or with --egress open. A private host needs --egress-allow ${host}.`,
  };
}

export function refusedCall(refusal: Refusal, told: string): Obstacle {
  const isTold = told.includes(refusal.message || refusal.code);
  if (isOwnLimit(refusal.message)) {
    const limit = "That is Stackyard's limit, and says nothing of what AWS would do.";
    return { cause: 'unsupported', message: isTold ? limit : `${sentence(refusal.message)} ${limit}` };
  }
  return {
    cause: DENIAL.test(refusal.code) ? 'permission-denied' : 'call-refused',
    message: isTold ? adviceOn(refusal) : `AWS refused a call. ${describeRefusal(refusal)}`,
    culprit: culpritOf(refusal),
  };
}

export function culpritOf({ endpointId }: Refusal): Obstacle['culprit'] {
  return endpointId === undefined ? undefined : { id: endpointId };
}

export function describeRefusal(refusal: Refusal): string {
  return `${sentence([refusal.code, refusal.message].filter(Boolean).join(': '))} ${adviceOn(refusal)}`.trimEnd();
}

function adviceOn({ explanation, foreignRegion }: Refusal): string {
  const elsewhere =
    foreignRegion && `It went to ${foreignRegion}, which is not the instance's region: pass --region \${AWS::Region}.`;
  return [explanation, elsewhere].flatMap((part) => (part ? sentence(part) : [])).join(' ');
}
