import type { Attributes, Resource } from '../../../engine/contract.ts';
import { ResourceFailure } from '../../../engine/contract.ts';
import { awsCommand } from '../../common/aws-command.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { ignoredIfSet } from '../../common/resources/notices.ts';
import { type Tagged, tagMapOf } from '../../common/resources/tags.ts';
import type { LogGroup } from '../logs.ts';

interface Properties extends Tagged {
  LogGroupName?: string;
  RetentionInDays?: number;
}

const IGNORED = new Map([
  ['KmsKeyId', 'logs are not encrypted'],
  ['DataProtectionPolicy', 'logs are not audited'],
]);

function settingsOf(resource: Resource<Properties>): Pick<LogGroup, 'retentionDays' | 'tags'> {
  ignoredIfSet(resource, resource.properties, IGNORED);
  return { retentionDays: resource.properties.RetentionInDays, tags: tagMapOf(resource) };
}

const attributesOf = ({ arn }: LogGroup): Attributes => ({ Arn: `${arn}:*` });

export const logGroup: Handler<Properties> = {
  nameProperty: 'LogGroupName',

  create(resource, { logs }) {
    const { properties, stack, physicalId } = resource;
    if (physicalId) return attributesOf(logs.getGroup(stack.region, physicalId));
    const name = properties.LogGroupName ?? resource.generateName(512);
    if (logs.findGroup(stack.region, name)) {
      throw new ResourceFailure(
        `Resource of type 'AWS::Logs::LogGroup' with identifier '{"/properties/LogGroupName":"${name}"}' already exists.`,
        {
          explanation: `A function makes its own log group when it first runs, and that outlives its stack. Run \`${awsCommand(stack.region, 'logs delete-log-group --log-group-name', name)}\`.`,
          path: ['Properties', 'LogGroupName'],
        },
      );
    }
    const group = logs.createGroup(stack.region, name, settingsOf(resource));
    resource.identify(name);
    return attributesOf(group);
  },

  update: (resource, { logs }) =>
    attributesOf(
      logs.saveGroup({ ...logs.getGroup(resource.stack.region, resource.physicalId), ...settingsOf(resource) }),
    ),

  delete({ stack, physicalId }, { logs }) {
    const group = logs.findGroup(stack.region, physicalId);
    if (group) logs.deleteGroup(group);
  },
};

export const logStream: Handler<{ LogGroupName: string; LogStreamName?: string }> = {
  create(resource, { logs }) {
    const { properties, stack, physicalId } = resource;
    if (physicalId) return {};
    const name = properties.LogStreamName ?? resource.generateName(512);
    logs.createStream(logs.getGroup(stack.region, properties.LogGroupName), name);
    resource.identify(name);
    return {};
  },

  update: () => ({}),

  delete({ stack, properties, physicalId }, { logs }) {
    const group = logs.findGroup(stack.region, properties.LogGroupName);
    if (group && logs.findStream(group, physicalId)) logs.deleteStream(group, physicalId);
  },
};
