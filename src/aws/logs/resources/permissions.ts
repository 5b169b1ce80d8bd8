import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';

interface Properties {
  LogGroupName?: string;
  LogStreamName?: string;
  RetentionInDays?: number;
}

/** AWS authorises an action on a group as one on a stream with no name. */
function groupOf(needs: Needs<Properties>): Target {
  const { resource, properties } = needs;
  const name = resource.physicalId ?? properties.LogGroupName ?? resource.generateName(512);
  return needs.own(needs.arn('logs', `log-group:${name}:log-stream:`));
}

function setRetention(needs: Needs<Properties>): void {
  const action = `logs:${needs.properties.RetentionInDays === undefined ? 'Delete' : 'Put'}RetentionPolicy`;
  needs.addIfChanged(groupOf(needs), { RetentionInDays: action });
}

const logGroup: Permissions<Properties> = {
  create(needs) {
    needs.addTagged('logs:CreateLogGroup', groupOf(needs));
    setRetention(needs);
  },
  update(needs) {
    setRetention(needs);
    needs.addTagging(needs.own(needs.arn('logs', `log-group:${needs.id}`)), 'logs:TagResource', 'logs:UntagResource');
    needs.amend(['logs:TagResource'], { alternative: 'logs:TagLogGroup' });
    needs.amend(['logs:UntagResource'], { alternative: 'logs:UntagLogGroup' });
  },
  delete: (needs) => needs.add('logs:DeleteLogGroup', groupOf(needs)),
};

const onStream = (action: string) => (needs: Needs<Properties>) => {
  const { resource, properties } = needs;
  const name = resource.physicalId ?? properties.LogStreamName ?? resource.generateName(512);
  needs.add(action, { arn: needs.arn('logs', `log-group:${properties.LogGroupName}:log-stream:${name}`) });
};

export const permissions: PermissionsByType = {
  'AWS::Logs::LogGroup': logGroup,
  'AWS::Logs::LogStream': {
    create: onStream('logs:CreateLogStream'),
    update() {},
    delete: onStream('logs:DeleteLogStream'),
  },
};
