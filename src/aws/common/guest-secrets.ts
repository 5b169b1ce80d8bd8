import type { Call } from '../../api/call.ts';
import { NO_STACK } from '../../store/redactor.ts';

/** Notes a secret that a call or its reply carries, so that it is masked in what the calling guest or function prints. */
export function rememberGuestSecret(
  { request, services }: Pick<Call, 'request' | 'services'>,
  secret: string,
  expiresAt?: number,
): void {
  const instance = request.instanceId === undefined ? undefined : services.ec2.instances.find(request.instanceId);
  if (instance) services.redactor.remember(instance.stackId ?? NO_STACK, secret, expiresAt);
  const invocation = services.lambda.callerOf(request.instanceId);
  if (invocation) services.redactor.remember(invocation.owner?.stackId ?? NO_STACK, secret, expiresAt);
  if (invocation?.origin) services.redactor.remember(invocation.origin.stackId, secret, expiresAt);
}
