import { Readable } from 'node:stream';
import { endpointOf, splitUrl } from '../../api/endpoint.ts';
import { isForWaitHandle, readSignal } from '../../aws/cloudformation/api/wait-handle-endpoint.ts';
import { isResponseUrl } from '../../aws/cloudformation/custom/response-url.ts';
import { senderOf } from '../../aws/common/sender.ts';
import { isInGroup } from '../../aws/ec2/tags.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { HttpHandler, HttpRequest, HttpResponse } from '../../lib/http.ts';
import { startOf } from '../../lib/mask.ts';
import { LOG_SHIPPER_AGENT } from '../../protocol/guest/guest-events.ts';
import type { Refusal, ReportedEvent, SignalEvent } from '../../protocol/guest/reported-events.ts';
import { cutShortBy } from '../causes/interruptions.ts';
import type { Records, Sources } from './sources.ts';

// This file adds to a guest's reports what only the server sees: its signals, refused calls and interruptions.

/** A signal is smaller than this. */
const LONGEST_KEPT_BODY = 64 * 1024;
const LONGEST_MEMBER = 256;

export function noteOfGuest({ services }: Records, instanceId: string | undefined, event: ReportedEvent): void {
  const instance = instanceId === undefined ? undefined : services.ec2.instances.find(instanceId);
  if (instance) services.guestReports.add(instance, event);
  else if (event.kind === 'refused' || event.kind === 'blocked') services.lambda.note(instanceId, event);
}

/** Answers a guest's call, and keeps its signals and refused calls, which are the facts behind many a failed bootstrap. */
export async function answerAndNote(
  records: Records,
  request: HttpRequest,
  answer: HttpHandler,
): Promise<HttpResponse> {
  const maySignal = isForWaitHandle(request) || request.headers.host?.startsWith('cloudformation');
  const kept: Buffer[] = [];
  const response = await answer(maySignal ? { ...request, body: Readable.from(keeping(request.body, kept)) } : request);
  const signal = signalIn(request, Buffer.concat(kept).toString());
  if (signal) {
    const refusal = response.status >= 400 ? refusalOf(records, request, response) : undefined;
    noteOfGuest(records, request.instanceId, { ...signal, refusal });
  } else if (response.refusal && request.headers['user-agent'] !== LOG_SHIPPER_AGENT) {
    noteOfGuest(records, request.instanceId, { kind: 'refused', ...refusalOf(records, request, response) });
  }
  return response;
}

async function* keeping(body: Readable, kept: Buffer[]): AsyncGenerator<Buffer> {
  let length = 0;
  for await (const chunk of body.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((length += chunk.length) <= LONGEST_KEPT_BODY) kept.push(chunk);
    yield chunk;
  }
}

function signalIn(request: HttpRequest, body: string): SignalEvent | undefined {
  if (isResponseUrl(request)) return undefined;
  if (isForWaitHandle(request)) {
    const { status, reason = '' } = readSignal(body) ?? {};
    return { kind: 'signal', failed: status === 'FAILURE', reason: startOf(reason, LONGEST_MEMBER) };
  }
  const members = new URLSearchParams(`${splitUrl(request.url).query}&${body}`);
  if (members.get('Action') !== 'SignalResource') return undefined;
  const member = (name: string): string => members.get(name)?.slice(0, LONGEST_MEMBER) ?? '';
  return {
    kind: 'signal',
    failed: member('Status') === 'FAILURE',
    target: { stack: member('StackName'), resource: member('LogicalResourceId'), uniqueId: member('UniqueId') },
  };
}

function refusalOf({ services }: Records, request: HttpRequest, response: HttpResponse): Refusal {
  const region = endpointOf(request.headers.host)?.region;
  const isOwnRegion = region === senderOf(services, request)?.region;
  const {
    code = `HTTP ${response.status}`,
    message = 'The URL is not that of a live handle',
    explanation,
  } = response.refusal ?? {};
  const endpointId = `${message} ${explanation}`.includes('VPC endpoint policy') ? request.vpcEndpointId : undefined;
  return { code, message, explanation, foreignRegion: isOwnRegion ? undefined : region, endpointId };
}

/** Keeps what befalls each guest with its reports, and has a group replace a member whose user data was cut short. */
export function noteInterruptions({ compute, services }: Sources): void {
  const { ec2, guestReports, context } = services;
  compute?.machines.onInterrupted((id, what) => {
    const instance = ec2.instances.find(id);
    if (!instance) return;
    guestReports.add(instance, { kind: 'interruption', what });
    if (what !== 'restarted' || !isInGroup(instance)) return;
    if (!cutShortBy(guestReports.events(id))) return;
    ec2.instances.command(id, 'stop').catch((error: unknown) => context.log(`${id}: ${messageOf(error)}`));
  });
}
