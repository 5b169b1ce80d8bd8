// Explains why a custom resource's provider failed, or did not answer, from the records of its invocations.
import { GIVE_AN_ANSWER } from '../../aws/cloudformation/custom/provider.ts';
import type { FunctionError, Invocation } from '../../aws/lambda/model.ts';
import { isOwnLimit } from '../../lib/api-error.ts';
import { type CauseName, isOurs } from '../catalogue.ts';
import type { Obstacle } from '../facts.ts';
import { blockedHost, refusedCall } from './obstacles.ts';
import { lastLines, sentence } from './wording.ts';

export interface ProviderFacts {
  /** The invocation that went wrong, or else the last one. */
  invocation: Invocation;
  /** The function as the user knows it. */
  name: string;
  /** Its code, if that is inline. */
  source?: string;
  log: string;
  /** What the provider said, if it answered FAILED. */
  answer?: string;
  /** What its VPC dropped. */
  dropped?: Obstacle;
  /** The text of the template that has the custom resource. */
  template: string;
}

export interface ProviderFinding extends Obstacle {
  /** The function's property that is at fault. */
  property?: 'Handler' | 'Timeout' | 'MemorySize' | 'Role';
  /** A line of the inline code, which is more exact. */
  codeLine?: number;
  output?: string;
}

/** What Python and Node.js say when a host cannot be reached. Often they leave out its name. */
const UNREACHED = /name resolution|service not known|ENOTFOUND|EAI_AGAIN|fetch failed|Could not connect|403|Forbidden/i;
const DEFAULT_REASON = 'See the details in CloudWatch Log Stream';
/** Our response modules print the first of these lines before they send, and one of the others afterwards. */
const SENDING = /Answering (?:\{|SUCCESS|FAILED)|Status code: |The answer could not be sent/g;
const ASKS_FOR_IPV6 = /\b(Ipv6AddressCount|Ipv6Addresses|Ipv6CidrBlock|AmazonProvidedIpv6CidrBlock)"?:/;
const READS_IPV6 = /ipv6.?(address|cidr)/i;
/** How code fails that caught a call's error, and went on to use the call's result. */
const LACKS_RESULT = /^UnboundLocalError|'NoneType' object|Cannot read propert\w+ of (undefined|null)/;
const RUNTIME_LINE = /^(START|END|REPORT) RequestId: .*\n?/gm;

export function explainProvider(facts: ProviderFacts): ProviderFinding {
  const { invocation, log, answer, source } = facts;
  const { outcome } = invocation;
  const error = outcome?.kind === 'failed' ? outcome.error : undefined;
  const printed = log.replace(RUNTIME_LINE, '');
  const traceback = error && [`${error.errorType}: ${error.errorMessage}`, ...error.trace].join('\n');
  const told = traceback ?? `${printed}\n${answer ?? ''}`;
  const ending = endingOf(facts);
  const obstacle = obstacleIn(facts, told) ?? missingIpv6(facts, traceback);
  return {
    ...ending,
    ...obstacle,
    message: [ending.message, obstacle?.message, invocation.substitution].filter(Boolean).join(' '),
    codeLine: source === undefined ? undefined : lineIn(source, told, error),
    output: lastLines(error ? withOwnFrames(printed, error) : printed),
  };
}

/** Gives what the function printed before it failed, and then the error without the frames of Lambda's libraries. */
function withOwnFrames(printed: string, { errorType, errorMessage, trace }: FunctionError): string {
  const [before = ''] = printed.split(/^(?:\[ERROR\] |.*\tERROR\t(?:Invoke Error|Uncaught Exception))/m);
  const frames = trace
    .filter((frame) => /\/var\/task\/|\/opt\//.test(frame))
    .map((frame) => frame.replace(/^[\s~^]*$\n?/gm, '').trimEnd());
  return [before.trim(), ...frames, `${errorType}: ${errorMessage}`].join('\n');
}

function endingOf({ invocation: { outcome }, name, answer, log }: ProviderFacts): ProviderFinding {
  const of = (cause: CauseName, what: string, property?: ProviderFinding['property']): ProviderFinding => ({
    cause,
    message: `${name} ${sentence(what)}`,
    property,
  });
  if (outcome?.kind === 'timed-out') {
    return of('function-timed-out', `was stopped by its Timeout of ${outcome.seconds} seconds`, 'Timeout');
  }
  if (outcome?.kind === 'refused') return of('function-failed', `could not be invoked: ${outcome.message}`, 'Role');
  if (outcome?.kind === 'failed') {
    const { errorType, errorMessage } = outcome.error;
    const what = `failed ${outcome.duringInit ? 'to start, with' : 'with'} ${errorType}: ${errorMessage.split('\n')[0]}`;
    if (errorType === 'Runtime.OutOfMemory') return of('function-failed', what, 'MemorySize');
    const isHandler = /HandlerNotFound|MalformedHandlerName/.test(errorType) || isMissingOwnModule(outcome.error);
    return of('function-failed', what, isHandler ? 'Handler' : undefined);
  }
  if (answer !== undefined) {
    const isTelling = answer !== '' && !answer.startsWith(DEFAULT_REASON);
    return of('provider-failed', `answered FAILED${isTelling ? `: ${answer}` : ', and gave no reason of its own'}`);
  }
  if (!outcome) return of('no-response', 'is still running');
  if (log.match(SENDING)?.at(-1)?.startsWith('Answering')) {
    return of('no-response', 'returned before its response was sent, and Lambda then freezes it. Await the send');
  }
  return of(
    'no-response',
    'returned without answering. Every path, for Delete too, must send a response and wait until it is sent',
  );
}

function missingModule({ errorMessage }: FunctionError): string | undefined {
  return /(?:No module named|Cannot find (?:module|package)) '([^']+)'/.exec(errorMessage)?.[1];
}

function isMissingOwnModule(error: FunctionError): boolean {
  const missing = missingModule(error);
  return missing !== undefined && error.errorMessage.includes(`Unable to import module '${missing}'`);
}

/** What stood in the function's way. A crash that does not speak of an obstacle has a cause of its own. */
function obstacleIn({ invocation, dropped }: ProviderFacts, told: string): Partial<Obstacle> | undefined {
  const { obstacles, outcome } = invocation;
  const met = obstacles.map((each) => ({
    obstacle: each.kind === 'blocked' ? blockedHost(each, told) : refusedCall(each, told),
    isTold:
      each.kind === 'blocked'
        ? told.includes(each.host) || UNREACHED.test(told)
        : told.includes(each.message) || (!isOwnLimit(each.message) && told.includes(each.code)),
  }));
  const spokenOf = met.findLast(({ isTold }) => isTold)?.obstacle;
  if (spokenOf) return spokenOf;
  if (dropped && (outcome?.kind !== 'failed' || /time.?out|timed out|connect/i.test(told))) return dropped;
  const ours = met.findLast(({ obstacle }) => isOurs(obstacle.cause))?.obstacle;
  if (ours && (outcome?.kind !== 'failed' || LACKS_RESULT.test(told))) return ours;
  const earlier = ours ?? met.at(-1)?.obstacle;
  return earlier && { message: `It may follow from this: ${earlier.message}` };
}

/** EC2's API describes no IPv6 address here, so a provider that reads those of its template cannot find them. */
function missingIpv6(facts: ProviderFacts, traceback: string | undefined): Partial<Obstacle> | undefined {
  const { template, source = '', answer = '' } = facts;
  const said = traceback ?? (answer.startsWith(DEFAULT_REASON) ? '' : answer);
  if (!ASKS_FOR_IPV6.test(template) || !READS_IPV6.test(`${source}\n${said}`)) return undefined;
  const limit = "It reads IPv6 addresses, and Stackyard's instances and networks have none.";
  if (said !== '' && !READS_IPV6.test(said)) return { message: `It may follow from this: ${limit}` };
  return { cause: 'unsupported', message: `${limit} That says nothing of what AWS would do. ${GIVE_AN_ANSWER}` };
}

/** The innermost line of the inline code that a traceback names. Python lists that last, and Node.js first. */
function lineIn(source: string, told: string, error: FunctionError | undefined): number | undefined {
  const python = [...told.matchAll(/index\.py"?, line (\d+)/g)].at(-1);
  const line = (python ?? /\/var\/task\/index\.[cm]?js:(\d+)/.exec(told))?.[1];
  if (line !== undefined) return Number(line);
  const missing = error && missingModule(error);
  if (missing === undefined) return undefined;
  const imports = (text: string): boolean => /\b(import|require)\b/.test(text) && text.includes(missing);
  return source.split('\n').findIndex(imports) + 1 || undefined;
}
