import { once } from 'node:events';
import { get as getHttp, type IncomingMessage } from 'node:http';
import { get as getHttps } from 'node:https';
import { isIPv4 } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { addressMatcher, PUBLIC_RANGE } from '../../lib/addresses.ts';
import { messageOf } from '../../lib/host-error.ts';
import { timeLimit } from '../../lib/time-limit.ts';
import type { Outcome } from '../../protocol/control/control.ts';
import { BoundedText } from '../connection/bounded-text.ts';
import { checkOutput } from './check-deployment.ts';
import type { HttpCheck } from './checks-file.ts';
import { unmet } from './expectation.ts';
import type { Problem } from './results.ts';

const PAUSE_MS = 250;
const isPublic = addressMatcher([PUBLIC_RANGE]);

/** Requests go to the stack's own public addresses only, wherever else an output or a redirect may point. */
export async function checkHttp(outcome: Outcome, check: HttpCheck, stop: AbortSignal): Promise<Problem | undefined> {
  const absent = checkOutput(outcome, { ...check, expectations: [] });
  if (absent) return absent;
  const detail = outcome.outputs[check.output] ?? '';
  const url = URL.parse(detail);
  const working = Object.hasOwn(outcome.urls, check.output) ? outcome.urls[check.output] : undefined;
  if (url && working !== undefined) {
    // The network's rules decide, because a request would also fail while a server was still starting.
    if (check.closed) return { message: 'It should be closed, but the internet is admitted to its port.', detail };
    const target = new URL(check.path === undefined ? working : new URL(working).origin + check.path);
    return keepAsking(target, url.host, check, stop);
  }
  if (!url || !/^https?:$/.test(url.protocol) || !isIPv4(url.hostname) || !isPublic(url.hostname)) {
    return { message: 'The output is not an http or https URL at a public address of the stack.', detail };
  }
  return check.closed ? undefined : { message: 'It is closed: the internet is not admitted to its port.', detail };
}

async function keepAsking(url: URL, host: string, check: HttpCheck, stop: AbortSignal): Promise<Problem | undefined> {
  const limit = timeLimit(check.seconds, stop);
  let problem: Problem | undefined = { message: 'There was no answer.' };
  while (!limit.aborted) {
    try {
      problem = await ask(url, host, check, limit);
      if (!problem) return undefined;
    } catch (error) {
      if (!limit.aborted) problem = { message: `The request failed: ${messageOf(error)}.` };
    }
    await setTimeout(PAUSE_MS);
  }
  return problem && { ...problem, message: `${problem.message} It was tried for ${check.seconds} s.` };
}

export async function getPage(
  url: URL,
  host: string,
  signal: AbortSignal,
): Promise<{ status: number; location?: string; body: string }> {
  // No authority vouches for a guest's certificate.
  const options = { headers: { host }, agent: false, rejectUnauthorized: false, signal };
  const request = (url.protocol === 'https:' ? getHttps : getHttp)(url, options).on('error', () => {});
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  const body = new BoundedText();
  for await (const chunk of response as AsyncIterable<Buffer>) body.add(chunk);
  return { status: response.statusCode ?? 0, location: response.headers.location, body: body.text };
}

async function ask(url: URL, host: string, check: HttpCheck, signal: AbortSignal): Promise<Problem | undefined> {
  const { status, location, body } = await getPage(url, host, signal);
  const message =
    status === check.status
      ? unmet('The body', check.expectations, body)
      : `The status should be ${check.status}, but is ${status}${location ? `, to ${location}` : ''}.`;
  return message === undefined ? undefined : { message, detail: body };
}
