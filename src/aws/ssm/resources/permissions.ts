import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';
import { documentArn } from '../commands/documents.ts';
import { documentName } from './document.ts';
import { parameterName } from './parameter.ts';

interface Properties {
  Name?: string;
}

function parameterOf({ services: { ssm }, region, resource }: Needs<Properties>): Target {
  const name = resource.physicalId ?? parameterName(resource);
  return { arn: ssm.arnOf(region, name), tags: ssm.findParameter(region, name)?.tags };
}

const parameter: Permissions<Properties> = {
  create: (needs) => needs.addTagged('ssm:PutParameter', parameterOf(needs), 'ssm:AddTagsToResource'),
  update(needs) {
    needs.addIfOthersChanged('ssm:PutParameter', parameterOf(needs));
    needs.addTagging(parameterOf(needs), 'ssm:AddTagsToResource', 'ssm:RemoveTagsFromResource');
  },
  delete: (needs) => needs.add('ssm:DeleteParameter', parameterOf(needs)),
};

function documentOf({ services, region, resource }: Needs<Properties>): Target {
  const name = resource.physicalId ?? documentName(resource);
  return { arn: documentArn(services, region, name), tags: services.runCommand.documents.get(region, name)?.tags };
}

const document: Permissions<Properties> = {
  create: (needs) => needs.addTagged('ssm:CreateDocument', documentOf(needs), 'ssm:AddTagsToResource'),
  update(needs) {
    needs.addIfOthersChanged('ssm:UpdateDocument', documentOf(needs), 'UpdateMethod');
    needs.addTagging(documentOf(needs), 'ssm:AddTagsToResource', 'ssm:RemoveTagsFromResource');
  },
  delete: (needs) => needs.add('ssm:DeleteDocument', documentOf(needs)),
};

const association: Permissions<{ Name: string }> = {
  create: (needs) =>
    needs.add('ssm:CreateAssociation', { arn: documentArn(needs.services, needs.region, needs.properties.Name) }),
  update: (needs) =>
    needs.addIfOthersChanged('ssm:UpdateAssociation', { arn: needs.arn('ssm', `association/${needs.id}`) }),
  delete: (needs) => needs.add('ssm:DeleteAssociation', { arn: needs.arn('ssm', `association/${needs.id}`) }),
};

export const permissions: PermissionsByType = {
  'AWS::SSM::Association': association,
  'AWS::SSM::Document': document,
  'AWS::SSM::Parameter': parameter,
};
