import type { Call } from '../../../api/call.ts';
import type { ActionOptions } from '../../../api/service-api.ts';
import type { JsonObject } from '../../../lib/json.ts';
import { tagConditionKeys } from '../../common/tags.ts';
import { authorizeKeyUse } from '../../kms/authorize.ts';
import { CURRENT, type Secret } from '../model.ts';

// This file gives the ARN, the policy and the condition keys by which a call on a secret is authorised.

export interface OfSecret {
  SecretId: string | undefined;
  VersionId?: string | undefined;
  VersionStage?: string | undefined;
}

export const onSecret: ActionOptions<OfSecret> = {
  resources({ SecretId = '' }, { region, services: { secrets } }) {
    return [
      secrets.find(region, SecretId)?.arn ??
        (SecretId.startsWith('arn:') ? SecretId : secrets.newArn(region, SecretId)),
    ];
  },

  resourcePolicy({ SecretId = '' }, { region, services }) {
    const policy = services.secrets.find(region, SecretId)?.resourcePolicy;
    return policy === undefined ? undefined : (JSON.parse(policy) as JsonObject);
  },

  context: ({ SecretId = '', VersionId, VersionStage }, { region, services }, arn) => ({
    'secretsmanager:SecretId': arn,
    'secretsmanager:VersionId': VersionId,
    'secretsmanager:VersionStage': VersionStage ?? (VersionId === undefined ? CURRENT : undefined),
    ...tagConditionKeys(services.secrets.find(region, SecretId)?.tags, 'aws:ResourceTag', 'secretsmanager:ResourceTag'),
  }),
};

/** Under a customer's key, whoever reads or writes a secret's value needs that key too. */
export function authorizeKey(call: Call, { kmsKeyId, arn }: Secret, purpose: 'decrypt' | 'encrypt'): void {
  const code = purpose === 'decrypt' ? 'DecryptionFailure' : 'EncryptionFailure';
  authorizeKeyUse(call, {
    keyName: kmsKeyId,
    service: 'secretsmanager',
    action: purpose === 'decrypt' ? 'kms:Decrypt' : 'kms:GenerateDataKey',
    encryptionContext: { SecretARN: arn },
    unusable: [code, `Secrets Manager can't ${purpose} the secret value: Invalid keyId ${kmsKeyId}`],
    denial: 'Access to KMS is not allowed',
  });
}
