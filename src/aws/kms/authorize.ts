import { authorize } from '../../api/auth/authorize.ts';
import type { Call } from '../../api/call.ts';
import { ApiError } from '../../lib/api-error.ts';
import { urlSuffixOf } from '../../lib/regions.ts';
import { whyUnusable } from './kms.ts';
import { policyOf } from './policy.ts';

/** A service's use of a key on its caller's behalf. */
export interface KeyUse {
  /** Without a name, the service uses its own key. */
  keyName: string | undefined;
  service: 'secretsmanager' | 'ssm';
  action: string;
  encryptionContext: Record<string, string>;
  /** The service's code and message for a key that is missing or disabled. */
  unusable: [code: string, message: string];
  /** The service's message for a denial, where it does not pass on KMS's. */
  denial?: string;
}

/** Condition keys that KMS supplies and we do not keep. A test of one goes in the caller's favour. */
const UNKNOWN_KEY = /^(kms:(?!viaservice|calleraccount|encryptioncontext:)|aws:(resourcetag|principalorg))/;

export function authorizeKeyUse(call: Call, use: KeyUse): void {
  const { region, services } = call;
  const { keyName, service, action, encryptionContext } = use;
  if (!keyName) return;
  const key = services.kms.find(region, keyName);
  const explanation = whyUnusable(key, region, keyName);
  if (explanation) throw new ApiError(...use.unusable, { explanation });
  if (typeof key !== 'object') return;
  const context = {
    'kms:ViaService': `${service}.${region}.${urlSuffixOf(region)}`,
    'kms:CallerAccount': services.context.accountId,
    'aws:ViaAWSService': 'true',
    ...Object.fromEntries(
      Object.entries(encryptionContext).map(([name, value]) => [`kms:EncryptionContext:${name}`, value]),
    ),
  };
  // The service calls KMS itself, so the policy of the endpoint that the caller used does not apply.
  const onBehalf = { ...call, request: { ...call.request, vpcEndpointId: undefined } };
  try {
    const permission = { action, resource: key.arn, resourcePolicy: policyOf(key), context };
    authorize(onBehalf, { ...permission, isUnknown: (name) => UNKNOWN_KEY.test(name) });
  } catch (error) {
    if (!(error instanceof ApiError) || !use.denial) throw error;
    throw new ApiError(error.code, use.denial, { explanation: `${error.message}.` });
  }
}
