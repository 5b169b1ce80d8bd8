import type { JsonObject } from '../../protocol/json.ts';
import { CURRENT } from '../../services/secrets/model.ts';
import { tagConditionKeys } from '../../services/tags.ts';
import type { ActionOptions } from '../service-api.ts';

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
