import { isForWaitHandle } from '../api/cloudformation/wait-handle-endpoint.ts';
import { endpointOf, splitUrl } from '../api/endpoint.ts';
import type { HttpRequest, HttpResponse } from '../protocol/http.ts';
import type { ReportedEvent } from '../protocol/reported-events.ts';
import type { Parts } from './parts.ts';

export function noteOfGuest({ services }: Parts, instanceId: string | undefined, event: ReportedEvent): void {
  const instance = instanceId === undefined ? undefined : services.ec2.instances.find(instanceId);
  if (instance) services.guestReports.add(instance, event);
}

/** Keeps a guest's signals and refused calls, which are the facts behind many a failed bootstrap. */
export function noteCall(parts: Parts, request: HttpRequest, response: HttpResponse): void {
  const query = new URLSearchParams(splitUrl(request.url).query);
  const toResource = query.get('Action') === 'SignalResource';
  const isSignal = toResource || isForWaitHandle(request);
  if (!isSignal && !response.refusal) return;

  const region = endpointOf(request.headers.host)?.region;
  const isOwnRegion = region === parts.services.ec2.instances.find(request.instanceId ?? '')?.region;
  const {
    code = `HTTP ${response.status}`,
    message = 'The URL is not that of a live handle',
    explanation,
  } = response.refusal ?? {};
  const refusal =
    response.status >= 400
      ? { code, message, explanation, foreignRegion: isOwnRegion ? undefined : region }
      : undefined;
  if (!isSignal) return refusal && noteOfGuest(parts, request.instanceId, { kind: 'refused', ...refusal });
  const member = (name: string): string => query.get(name)?.slice(0, 256) ?? '';
  const target = toResource
    ? { stack: member('StackName'), resource: member('LogicalResourceId'), uniqueId: member('UniqueId') }
    : undefined;
  noteOfGuest(parts, request.instanceId, { kind: 'signal', target, refusal });
}
