import type { Given } from '../../protocol/control/given.ts';
import type { Section } from './account.ts';
import type { AssumedParameter, Assumptions } from './assumptions.ts';

/** One assumption, and the name by which a failure would speak of it. */
export interface Described {
  name: string;
  text: string;
}

const WAYS_OUT = { gateway: 'public', nat: 'private, behind a NAT gateway', none: 'private' };

/** What each given is, after its name. No sentence shows a secret's value. */
const DESCRIPTIONS: { [S in Section]: (item: Given[S][number]) => string } = {
  vpcs: ({ cidr }) => `a VPC with the block ${cidr}`,
  subnets: ({ wayOut, zone }) => `a subnet${zone ? ` in ${zone}` : ''} that is ${WAYS_OUT[wayOut]}`,
  routeTables: () => 'an empty route table',
  internetGateways: () => 'an internet gateway',
  networkAcls: () => 'a network ACL that admits everything',
  securityGroups: ({ groupName }) => `a security group${groupName ? `, ${groupName},` : ''} that admits everything`,
  networkInterfaces: ({ subnet }) => `a network interface in ${subnet}`,
  launchTemplates: ({ templateName, instanceType }) =>
    `a launch template${templateName ? `, ${templateName},` : ''} for a bare ${instanceType}`,
  targetGroups: ({ protocol, port }) => `a target group for ${protocol} on port ${port}`,
  loadBalancers: () => 'a load balancer',
  listeners: ({ port }) => `a listener on port ${port}`,
  classicLoadBalancers: () => 'a classic load balancer for HTTP on port 80',
  dbSubnetGroups: () => 'a DB subnet group',
  dbParameterGroups: ({ family }) => `an empty DB parameter group for ${family}`,
  fileSystems: () => 'an empty file system',
  addresses: () => 'an Elastic IP address',
  policies: () => 'a managed policy that allows everything',
  roles: () => 'a role that allows everything',
  instanceProfiles: ({ role }) => `an instance profile with the role ${role}`,
  users: () => 'an IAM user',
  groups: () => 'an IAM group',
  topics: () => 'a topic',
  queues: () => 'a queue',
  logGroups: () => 'a log group',
  functions: () => 'a function, which does not run',
  ssmDocuments: () => 'an SSM document, which does not run',
  keys: () => 'a KMS key',
  certificates: () => 'an issued certificate',
  hostedZones: ({ domain }) => `the hosted zone of ${domain}`,
  keyPairs: () => 'a key pair',
  ssmParameters: ({ type, value }) =>
    type === 'SecureString' ? 'a secure SSM parameter' : `an SSM parameter that holds ${value}`,
  secrets: () => 'a secret',
  exports: ({ value }) => `an export of ${value}`,
  buckets: ({ objects }) =>
    objects.length === 0
      ? 'an empty bucket'
      : `a bucket with ${objects.map(({ name, at }) => `${name} from ${at}`).join(', ')}`,
  customResources: ({ attributes }) => {
    const keys = Object.keys(attributes);
    return `a custom resource that succeeds${keys.length > 0 ? ` and gives ${keys.join(', ')}` : ''}. Its provider does not run`;
  },
};

function describeParameter({ name, value, noEcho, replacesDefault }: AssumedParameter): Described {
  const shown = value === '' ? 'empty' : noEcho ? 'a made-up secret' : value;
  return { name, text: `The parameter ${name} is ${shown}${replacesDefault ? ', in place of its default' : ''}.` };
}

export function describe({ parameters, given }: Assumptions): Described[] {
  const ofSection = <S extends Section>(section: S): Described[] =>
    given[section].map((item) => {
      const { groupName, templateName, domain } = item as {
        groupName?: string;
        templateName?: string;
        domain?: string;
      };
      const name =
        groupName ?? templateName ?? (section === 'hostedZones' && !item.name.endsWith('ASSUMED') ? domain : undefined);
      return { name: name ?? item.name, text: `${item.name} is ${DESCRIPTIONS[section](item)}.` };
    });
  return [...parameters.map(describeParameter), ...(Object.keys(given) as Section[]).flatMap(ofSection)];
}
