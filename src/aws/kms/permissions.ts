import type { Needs, Permissions, PermissionsByType, Target } from '../common/resources/permissions.ts';
import type { AliasProperties, KeyProperties } from './resources.ts';

function ownKey(needs: Needs<KeyProperties>): Target {
  const policy = needs.services.kms.keys.get(needs.region, needs.id)?.policy;
  return { ...needs.own(needs.arn('kms', `key/${needs.id}`)), policy };
}

const key: Permissions<KeyProperties> = {
  create: (needs) => needs.addTagged('kms:CreateKey', { arn: '*' }),
  update(needs) {
    const { Enabled = true, EnableKeyRotation } = needs.properties;
    needs.addIfChanged(ownKey(needs), {
      KeyPolicy: 'kms:PutKeyPolicy',
      Description: 'kms:UpdateKeyDescription',
      Enabled: Enabled ? 'kms:EnableKey' : 'kms:DisableKey',
      EnableKeyRotation: EnableKeyRotation ? 'kms:EnableKeyRotation' : 'kms:DisableKeyRotation',
    });
  },
  delete: (needs) => needs.add('kms:ScheduleKeyDeletion', ownKey(needs)),
};

const onAlias = (action: string) => (needs: Needs<AliasProperties>) =>
  needs.add(action, { arn: needs.arn('kms', needs.properties.AliasName) });

export const permissions: PermissionsByType = {
  'AWS::KMS::Key': key,
  'AWS::KMS::Alias': {
    create: onAlias('kms:CreateAlias'),
    update: (needs: Needs<AliasProperties>) =>
      needs.changed('TargetKeyId') ? onAlias('kms:UpdateAlias')(needs) : undefined,
    delete: onAlias('kms:DeleteAlias'),
  },
};
