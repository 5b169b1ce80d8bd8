import type { Services } from '../../services/services.ts';
import type { Caller } from '../call.ts';
import { refusal } from './refusals.ts';

/** The secret and the holder of a key. An unknown, inactive or expired one is refused in `service`'s wording. */
export function lookUpKey(
  services: Services,
  presented: { service: string; accessKeyId: string; sessionToken?: string | undefined },
): { secretAccessKey: string; caller: Caller } {
  const holder = services.iam.findKey(presented.accessKeyId, presented.sessionToken || undefined);
  if (!holder) throw refusal('unknownKey', presented.service, '`stackyard env` prints the keys of this server.');
  if (holder.expiresAt !== undefined && holder.expiresAt <= Date.now())
    throw refusal('expiredToken', presented.service);
  return { secretAccessKey: holder.secretAccessKey, caller: holder.identity };
}
