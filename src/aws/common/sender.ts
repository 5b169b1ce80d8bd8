import type { HttpRequest } from '../../lib/http.ts';
import type { Services } from '../services.ts';

/** The instance or the function that a request came from. */
export interface Sender {
  region: string;
  /** A function outside a VPC has none. */
  privateAddress?: string;
  imageId?: string;
  baseImageId?: string;
}

export function senderOf(
  { ec2, lambda }: Pick<Services, 'ec2' | 'lambda'>,
  { instanceId }: HttpRequest,
): Sender | undefined {
  if (instanceId === undefined) return undefined;
  const invocation = lambda.callerOf(instanceId);
  if (!invocation) return ec2.instances.find(instanceId);
  return { region: invocation.functionArn.split(':')[3] ?? '', privateAddress: invocation.network?.address };
}
