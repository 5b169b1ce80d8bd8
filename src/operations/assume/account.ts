import type { Services } from '../../aws/services.ts';
import type { Engine } from '../../engine/engine.ts';
import { ApiError } from '../../lib/api-error.ts';
import { bareName } from '../../lib/dns-zones.ts';
import { DEFAULT_ACCOUNT } from '../../lib/regions.ts';
import type { Given } from '../../protocol/control/given.ts';

export type Section = keyof Given;

/** What a region of the account has already, and so need not be made up. */
export interface Account {
  id: string;
  defaultVpc?: string;
  /** A name is as its section writes it. Zones, security groups and launch templates are also found by their names. */
  has(section: Section, name: string): boolean;
  /** The VPC of a subnet, a security group, a route table or an ACL. */
  vpcOf(id: string): string | undefined;
  ssmValue(name: string): string | undefined;
  exports: Map<string, string>;
  /** The names of the stacks that export something. */
  exporters: string[];
}

/** The account in which `stackyard test` runs a case. */
export function emptyAccount(): Account {
  const nothing = (): undefined => undefined;
  return {
    id: DEFAULT_ACCOUNT,
    has: () => false,
    vpcOf: nothing,
    ssmValue: nothing,
    exports: new Map(),
    exporters: [],
  };
}

export function accountOf(
  { services, engine }: { services: Services; engine: Engine },
  name: string,
  stack: string,
): Account {
  const { ec2, iam, rds, efs, route53, s3, secrets, sns, sqs, ssm } = services;
  const [region, balancing] = [ec2.region(name), services.loadBalancing.region(name)];
  const ssmValue = (parameter: string): string | undefined => {
    try {
      return ssm.find(name, parameter)?.value;
    } catch (error) {
      // The deployment says what is wrong with the name.
      if (error instanceof ApiError) return undefined;
      throw error;
    }
  };
  const isCalled = (wanted: string) => (each: { name: string }) => each.name === wanted;
  const finders: Record<Section, (id: string) => unknown> = {
    vpcs: (id) => region.vpcs.find(id),
    subnets: (id) => region.subnets.find(id),
    routeTables: (id) => region.routeTables.find(id),
    internetGateways: (id) => region.gateways.find(id),
    networkAcls: (id) => region.acls.find(id),
    securityGroups: (id) => region.groups.find(id) ?? region.groups.list().find(isCalled(id)),
    networkInterfaces: (id) => region.interfaces.find(id),
    launchTemplates: (id) => region.launchTemplates.find(id) ?? region.launchTemplates.list().find(isCalled(id)),
    keyPairs: (id) => region.keyPairs.list().find(isCalled(id)),
    targetGroups: (id) => balancing.targetGroups.find(id),
    loadBalancers: (id) => balancing.balancers.find(id),
    listeners: (id) => balancing.listeners.find(id),
    classicLoadBalancers: (id) => balancing.balancers.find(balancing.classicArn(id)),
    dbParameterGroups: (id) => rds.groups.parameterGroups.get(name, id.toLowerCase()),
    dbSubnetGroups: (id) => id === 'default' || rds.groups.subnetGroups.get(name, id.toLowerCase()),
    fileSystems: (id) => efs.fileSystems.get(name, id),
    addresses: (id) => region.addresses.find(id),
    policies: (id) => iam.policies.find(id),
    roles: (id) => iam.roles.find(id),
    instanceProfiles: (id) => iam.profiles.find(id),
    users: (id) => iam.users.find(id),
    groups: (id) => iam.groups.find(id),
    queues: (id) => sqs.queues.find(name, id),
    logGroups: (id) => services.logs.findGroup(name, id),
    functions: (id) => services.lambda.functions.find(name, id),
    topics: (id) => sns.hasTopic(sns.topics.arnOf(name, id)),
    ssmDocuments: (id) => services.runCommand.documents.get(name, id) ?? services.runCommand.isRecorded(name, id),
    keys: (id) => services.kms.find(name, id),
    certificates: (id) => services.acm.find(id),
    hostedZones: (id) => route53.find(id) ?? route53.list().find(isCalled(bareName(id))),
    ssmParameters: (id) => ssmValue(id) !== undefined,
    secrets: (id) => secrets.find(name, id),
    exports: (id) => engine.exports.find(name, id),
    // An assumed bucket is given again, so that its objects follow the files that they came from.
    buckets: (id) => s3.buckets.find(id) && !s3.buckets.find(id)?.assumed,
    customResources: (id) => services.customAnswers.of(name, stack).some((each) => each.name === id && !each.assumed),
  };
  const exporters = engine.stacks.live().filter((each) => each.region === name && each.name !== stack);
  return {
    id: services.context.accountId,
    defaultVpc: region.vpcs.list().find(({ isDefault }) => isDefault)?.id,
    has: (section, id) => Boolean(finders[section](id)),
    vpcOf: (id) =>
      (region.subnets.find(id) ?? region.groups.find(id) ?? region.routeTables.find(id) ?? region.acls.find(id))?.vpcId,
    ssmValue,
    exports: new Map(engine.exports.list(name).map((each) => [each.name, each.value])),
    exporters: exporters.filter(({ outputs }) => outputs.some(({ exportName }) => exportName)).map((each) => each.name),
  };
}
