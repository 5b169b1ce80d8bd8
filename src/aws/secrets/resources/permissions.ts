import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';
import { secretName } from './secret.ts';

interface Properties {
  Name?: string;
  GenerateSecretString?: object;
}

function secretNamed({ services, region }: Needs<unknown>, id: string): Target {
  const found = services.secrets.find(region, id);
  return { arn: found?.arn ?? id, tags: found?.tags, policy: found?.resourcePolicy };
}

function generate(needs: Needs<Properties>): void {
  if (needs.properties.GenerateSecretString)
    needs.addIfChanged({ arn: '*', tags: [] }, { GenerateSecretString: 'secretsmanager:GetRandomPassword' });
}

const secret: Permissions<Properties> = {
  create(needs) {
    const name = secretName(needs.resource);
    generate(needs);
    // The ARN will end in six random characters.
    const self = { arn: needs.arn('secretsmanager', `secret:${name}-??????`) };
    needs.addTagged('secretsmanager:CreateSecret', self, 'secretsmanager:TagResource', { 'secretsmanager:Name': name });
  },
  update(needs) {
    const self = secretNamed(needs, needs.id);
    generate(needs);
    needs.addIfOthersChanged('secretsmanager:UpdateSecret', self, 'ReplicaRegions');
    needs.addTagging(self, 'secretsmanager:TagResource', 'secretsmanager:UntagResource');
  },
  delete: (needs) => needs.add('secretsmanager:DeleteSecret', secretNamed(needs, needs.id)),
};

const onSecret =
  (action: string) =>
  (needs: Needs<{ SecretId: string }>): void =>
    needs.add(action, secretNamed(needs, needs.properties.SecretId));

export const permissions: PermissionsByType = {
  'AWS::SecretsManager::ResourcePolicy': {
    create: onSecret('secretsmanager:PutResourcePolicy'),
    update: onSecret('secretsmanager:PutResourcePolicy'),
    delete: onSecret('secretsmanager:DeleteResourcePolicy'),
  },
  'AWS::SecretsManager::Secret': secret,
};
