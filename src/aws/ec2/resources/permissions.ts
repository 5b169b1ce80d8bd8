import { isDeepStrictEqual } from 'node:util';
import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';
import { isSystemTag, requestTagKeys, type Tag } from '../../common/tags.ts';
import type { LaunchData } from '../launch-data.ts';
import type { LaunchTemplateReference } from '../launch-templates.ts';
import { createTagged, ec2Target, ec2Targets, profileIn, runInstances, templateLaunch } from './permission-targets.ts';

type Properties = Record<string, unknown>;

/** Properties that hold ids, and the word for each in an ARN. */
const ID_PROPERTIES: Record<string, string> = {
  AllocationId: 'elastic-ip',
  GroupId: 'security-group',
  GroupSet: 'security-group',
  InstanceId: 'instance',
  InternetGatewayId: 'internet-gateway',
  NetworkAclId: 'network-acl',
  NetworkInterfaceId: 'network-interface',
  RouteTableId: 'route-table',
  SubnetId: 'subnet',
  VolumeId: 'volume',
  VpcId: 'vpc',
  VpnGatewayId: 'vpn-gateway',
};

/** Adds an action on whatever these properties name. */
function onNamed(needs: Needs<Properties>, action: string, names: string[], properties = needs.properties): void {
  for (const property of names) {
    const ids = properties[property] as string | string[] | undefined;
    needs.add(`ec2:${action}`, ec2Targets(needs, { [ID_PROPERTIES[property]!]: ids }));
  }
}

function retag(needs: Needs<unknown>, target: Target): void {
  needs.addTagging(target, 'ec2:CreateTags', 'ec2:DeleteTags', { 'ec2:CreateAction': undefined });
}

interface Entity {
  /** The word in its ARN. */
  type: string;
  /** The name in its actions: `Vpc` for CreateVpc and DeleteVpc. */
  noun: string;
  /** The properties that name what its create action is also authorised on. */
  uses?: string[];
  /** Whether it is pending at first, so that CloudFormation describes it until it is ready. */
  pends?: boolean;
  /** Adds what a create or an update needs beyond that and the tags. */
  configure?: (needs: Needs<Properties>, self: Target) => void;
}

function entity({ type, noun, uses = [], pends, configure }: Entity): Permissions<Properties> {
  return {
    create(needs) {
      createTagged(needs, `Create${noun}`, type);
      onNamed(needs, `Create${noun}`, uses);
      if (pends) needs.poll(`ec2:Describe${noun}s`);
      configure?.(needs, ec2Target(needs, type));
    },
    update(needs) {
      const self = ec2Target(needs, type, needs.id);
      configure?.(needs, self);
      retag(needs, self);
    },
    delete: (needs) => needs.add(`ec2:Delete${noun}`, ec2Target(needs, type, needs.id)),
  };
}

/** Declares a type that has no ARN of its own. Its actions are on what the properties `on` name. */
function link(on: string[], [create, update, remove]: [string, string, string]): Permissions<Properties> {
  return {
    create: (needs) => onNamed(needs, create, on),
    update: (needs) => onNamed(needs, update, on),
    delete: (needs) => onNamed(needs, remove, on),
  };
}

/** Adds an action for each of these attributes that moves, where leaving one out means its default. */
function attributes(action: string, defaults: Properties): Entity['configure'] {
  return (needs, self) => {
    for (const [property, usual] of Object.entries(defaults)) {
      if (!isDeepStrictEqual(needs.properties[property] ?? usual, needs.previous[property] ?? usual))
        needs.add(`ec2:${action}`, self, { property });
    }
  };
}

function groupRules(needs: Needs<Properties>, self: Target): void {
  for (const direction of ['Ingress', 'Egress']) {
    const property = `SecurityGroup${direction}`;
    const [added, removed] = [needs.added(property), needs.removed(property)] as unknown[][];
    if (removed?.length) needs.add(`ec2:RevokeSecurityGroup${direction}`, self, { property });
    if (added?.some((rule) => direction === 'Ingress' || !allowsEverything(rule as Properties)))
      needs.add(`ec2:AuthorizeSecurityGroup${direction}`, self, { property });
  }
}

/** A new group has this outbound rule already. */
function allowsEverything({ IpProtocol, CidrIp }: Properties): boolean {
  return String(IpProtocol) === '-1' && CidrIp === '0.0.0.0/0';
}

function groupRule(direction: string): Permissions<{ GroupId?: string; GroupName?: string }> {
  const doing =
    (action: string) =>
    (needs: Needs<{ GroupId?: string; GroupName?: string }>): void => {
      const { GroupId, GroupName } = needs.properties;
      const named = (): string | undefined =>
        needs.services.ec2
          .region(needs.region)
          .groups.list()
          .find(({ id, name }) => name === GroupName || id === GroupName)?.id;
      needs.add(`ec2:${action}${direction}`, ec2Target(needs, 'security-group', GroupId ?? named()));
    };
  return {
    create: doing('AuthorizeSecurityGroup'),
    update: doing('UpdateSecurityGroupRuleDescriptions'),
    delete: doing('RevokeSecurityGroup'),
  };
}

function addressOf(needs: Needs<unknown>, publicIp: unknown): Target {
  const found = needs.services.ec2
    .region(needs.region)
    .addresses.list()
    .find(({ address }) => address === publicIp);
  return ec2Target(needs, 'elastic-ip', found?.id);
}

function associate(needs: Needs<Properties>, address: Target): void {
  needs.add('ec2:AssociateAddress', address);
  onNamed(needs, 'AssociateAddress', ['InstanceId', 'NetworkInterfaceId']);
}

const eip: Permissions<Properties> = {
  create(needs) {
    createTagged(needs, 'AllocateAddress', 'elastic-ip');
    if (needs.properties.InstanceId) associate(needs, ec2Target(needs, 'elastic-ip'));
  },
  update(needs) {
    const self = addressOf(needs, needs.id);
    if (!needs.properties.InstanceId) needs.addIfChanged(self, { InstanceId: 'ec2:DisassociateAddress' });
    else if (needs.changed('InstanceId')) associate(needs, self);
    retag(needs, self);
  },
  delete: (needs) => needs.add('ec2:ReleaseAddress', addressOf(needs, needs.id)),
};

function associatedAddress(needs: Needs<Properties>): Target {
  const { AllocationId, EIP } = needs.properties;
  return AllocationId ? ec2Target(needs, 'elastic-ip', AllocationId as string) : addressOf(needs, EIP);
}

const eipAssociation: Permissions<Properties> = {
  create: (needs) => associate(needs, associatedAddress(needs)),
  update: (needs) => associate(needs, associatedAddress(needs)),
  delete: (needs) => needs.add('ec2:DisassociateAddress', associatedAddress(needs)),
};

function gateway(needs: Needs<Properties>, verb: string, properties: Properties): void {
  const kind = properties.InternetGatewayId ? 'InternetGateway' : 'VpnGateway';
  onNamed(needs, verb + kind, [`${kind}Id`, 'VpcId'], properties);
}

const gatewayAttachment: Permissions<Properties> = {
  create: (needs) => gateway(needs, 'Attach', needs.properties),
  update(needs) {
    gateway(needs, 'Detach', needs.previous);
    gateway(needs, 'Attach', needs.properties);
  },
  delete: (needs) => gateway(needs, 'Detach', needs.properties),
};

function keyPairOf(needs: Needs<Properties>): Target {
  const { KeyName } = needs.properties;
  const found = needs.services.ec2
    .region(needs.region)
    .keyPairs.list()
    .find(({ name }) => name === KeyName);
  return { arn: needs.arn('ec2', `key-pair/${String(KeyName)}`), tags: found?.tags };
}

/** CloudFormation keeps the private half of a key that it makes in a parameter. */
function privateKey(needs: Needs<Properties>, action: string): void {
  const { KeyName, PublicKeyMaterial } = needs.properties;
  const id =
    needs.services.ec2
      .region(needs.region)
      .keyPairs.list()
      .find(({ name }) => name === KeyName)?.id ?? 'key-*';
  if (!PublicKeyMaterial) needs.add(action, { arn: needs.arn('ssm', `parameter/ec2/keypair/${id}`) });
}

const keyPair: Permissions<Properties> = {
  create(needs) {
    const action = needs.properties.PublicKeyMaterial ? 'ImportKeyPair' : 'CreateKeyPair';
    needs.addTagged(`ec2:${action}`, keyPairOf(needs), 'ec2:CreateTags', { 'ec2:CreateAction': action });
    privateKey(needs, 'ssm:PutParameter');
  },
  update: (needs) => retag(needs, keyPairOf(needs)),
  delete(needs) {
    needs.add('ec2:DeleteKeyPair', keyPairOf(needs));
    privateKey(needs, 'ssm:DeleteParameter');
  },
};

/** A launch template takes its tags from `TagSpecifications`, and none from its stack. */
const launchTemplate: Permissions<{ TagSpecifications?: { Tags?: Tag[] }[] }> = {
  create(needs) {
    const tags = needs.properties.TagSpecifications?.flatMap(({ Tags = [] }) => Tags) ?? [];
    const keys = { ...requestTagKeys(tags), 'ec2:CreateAction': 'CreateLaunchTemplate' };
    const self = ec2Target(needs, 'launch-template');
    needs.add('ec2:CreateLaunchTemplate', self, { keys });
    if (tags.length > 0) needs.add('ec2:CreateTags', self, { keys, property: 'TagSpecifications' });
  },
  update: (needs) =>
    needs.addIfOthersChanged(
      'ec2:CreateLaunchTemplateVersion',
      ec2Target(needs, 'launch-template', needs.id),
      'TagSpecifications',
    ),
  delete: (needs) => needs.add('ec2:DeleteLaunchTemplate', ec2Target(needs, 'launch-template', needs.id)),
};

interface Instance extends Omit<LaunchData, 'IamInstanceProfile' | 'NetworkInterfaces'> {
  IamInstanceProfile?: string;
  LaunchTemplate?: LaunchTemplateReference;
  NetworkInterfaces?: { NetworkInterfaceId?: string; SubnetId?: string; GroupSet?: string[] }[];
  PropagateTagsToVolumeOnCreation?: boolean;
  Monitoring?: boolean;
  Volumes?: { VolumeId: string }[];
  Tags?: Tag[];
}

function instanceVolumes(needs: Needs<Instance>, self: Target): void {
  for (const [action, volumes] of [
    ['ec2:DetachVolume', needs.removed('Volumes')],
    ['ec2:AttachVolume', needs.added('Volumes')],
  ] as const) {
    for (const { VolumeId } of volumes)
      needs.add(action, [self, ec2Target(needs, 'volume', VolumeId)], { property: 'Volumes' });
  }
}

const MODIFY = 'ec2:ModifyInstanceAttribute';

const instance: Permissions<Instance> = {
  create(needs) {
    const { IamInstanceProfile, LaunchTemplate, NetworkInterfaces, Tags = [], ...rest } = needs.properties;
    const own: LaunchData = {
      ...rest,
      IamInstanceProfile: IamInstanceProfile ? { Name: IamInstanceProfile } : undefined,
      NetworkInterfaces: NetworkInterfaces?.map(({ GroupSet, ...each }) => ({ ...each, Groups: GroupSet })),
    };
    const { data, template } = LaunchTemplate
      ? templateLaunch(needs, LaunchTemplate, own)
      : { data: own, template: undefined };
    const tags = [...needs.resource.stackTags.filter((tag) => !isSystemTag(tag)), ...Tags];
    runInstances(needs, data, template, rest.PropagateTagsToVolumeOnCreation ? tags : []);
    needs.passProfile(profileIn(data), 'ec2', IamInstanceProfile ? 'IamInstanceProfile' : 'LaunchTemplate');
    needs.poll('ec2:DescribeInstances');
    const self = ec2Target(needs, 'instance');
    if (rest.SourceDestCheck === false) needs.add(MODIFY, self, { property: 'SourceDestCheck' });
    instanceVolumes(needs, self);
  },

  update(needs) {
    const { properties, previous } = needs;
    const self = ec2Target(needs, 'instance', needs.id);
    for (const action of ['ec2:StopInstances', MODIFY, 'ec2:StartInstances'])
      needs.addIfChanged(self, { InstanceType: action, UserData: action });
    needs.addIfChanged(self, {
      SecurityGroupIds: MODIFY,
      SourceDestCheck: MODIFY,
      DisableApiTermination: MODIFY,
      InstanceInitiatedShutdownBehavior: MODIFY,
      MetadataOptions: 'ec2:ModifyInstanceMetadataOptions',
    });
    if (!properties.Monitoring !== !previous.Monitoring)
      needs.addIfChanged(self, {
        Monitoring: properties.Monitoring ? 'ec2:MonitorInstances' : 'ec2:UnmonitorInstances',
      });
    if (!previous.IamInstanceProfile)
      needs.addIfChanged(self, { IamInstanceProfile: 'ec2:AssociateIamInstanceProfile' });
    else if (!properties.IamInstanceProfile)
      needs.addIfChanged(self, { IamInstanceProfile: 'ec2:DisassociateIamInstanceProfile' });
    else if (needs.changed('IamInstanceProfile'))
      needs.add('ec2:ReplaceIamInstanceProfileAssociation', self, {
        alternative: 'ec2:AssociateIamInstanceProfile',
        property: 'IamInstanceProfile',
      });
    if (needs.changed('IamInstanceProfile'))
      needs.passProfile(properties.IamInstanceProfile, 'ec2', 'IamInstanceProfile');
    instanceVolumes(needs, self);
    retag(needs, self);
  },

  delete: (needs) => needs.add('ec2:TerminateInstances', ec2Target(needs, 'instance', needs.id)),
};

/** Adds an action if an update changes anything but the tags. */
function modifiedBy(action: string): Entity['configure'] {
  return (needs, self) => {
    if (needs.step.action === 'update') needs.addIfOthersChanged(`ec2:${action}`, self);
  };
}

export const permissions: PermissionsByType = {
  'AWS::EC2::EIP': eip,
  'AWS::EC2::EIPAssociation': eipAssociation,
  'AWS::EC2::Instance': instance,
  'AWS::EC2::InternetGateway': entity({ type: 'internet-gateway', noun: 'InternetGateway' }),
  'AWS::EC2::KeyPair': keyPair,
  'AWS::EC2::LaunchTemplate': launchTemplate,
  'AWS::EC2::NatGateway': entity({
    type: 'natgateway',
    noun: 'NatGateway',
    pends: true,
    uses: ['SubnetId', 'AllocationId'],
  }),
  'AWS::EC2::NetworkAcl': entity({ type: 'network-acl', noun: 'NetworkAcl', uses: ['VpcId'] }),
  'AWS::EC2::NetworkAclEntry': link(
    ['NetworkAclId'],
    ['CreateNetworkAclEntry', 'ReplaceNetworkAclEntry', 'DeleteNetworkAclEntry'],
  ),
  'AWS::EC2::NetworkInterface': entity({
    type: 'network-interface',
    noun: 'NetworkInterface',
    uses: ['SubnetId', 'GroupSet'],
    configure(needs, self) {
      const action = 'ec2:ModifyNetworkInterfaceAttribute';
      attributes('ModifyNetworkInterfaceAttribute', { SourceDestCheck: true })?.(needs, self);
      if (needs.step.action === 'update') needs.addIfChanged(self, { GroupSet: action, Description: action });
    },
  }),
  'AWS::EC2::Route': link(['RouteTableId'], ['CreateRoute', 'ReplaceRoute', 'DeleteRoute']),
  'AWS::EC2::RouteTable': entity({ type: 'route-table', noun: 'RouteTable', uses: ['VpcId'] }),
  'AWS::EC2::SecurityGroup': entity({
    type: 'security-group',
    noun: 'SecurityGroup',
    uses: ['VpcId'],
    configure: groupRules,
  }),
  'AWS::EC2::SecurityGroupEgress': groupRule('Egress'),
  'AWS::EC2::SecurityGroupIngress': groupRule('Ingress'),
  'AWS::EC2::Subnet': entity({
    type: 'subnet',
    noun: 'Subnet',
    pends: true,
    uses: ['VpcId'],
    configure: attributes('ModifySubnetAttribute', { MapPublicIpOnLaunch: false }),
  }),
  'AWS::EC2::SubnetNetworkAclAssociation': link(
    ['SubnetId'],
    ['ReplaceNetworkAclAssociation', 'ReplaceNetworkAclAssociation', 'ReplaceNetworkAclAssociation'],
  ),
  'AWS::EC2::SubnetRouteTableAssociation': link(
    ['RouteTableId', 'SubnetId'],
    ['AssociateRouteTable', 'ReplaceRouteTableAssociation', 'DisassociateRouteTable'],
  ),
  'AWS::EC2::Volume': entity({
    type: 'volume',
    noun: 'Volume',
    pends: true,
    configure(needs, self) {
      const action = 'ec2:ModifyVolume';
      if (needs.step.action === 'update')
        needs.addIfChanged(self, { Size: action, VolumeType: action, Iops: action, Throughput: action });
    },
  }),
  'AWS::EC2::VolumeAttachment': link(['InstanceId', 'VolumeId'], ['AttachVolume', 'AttachVolume', 'DetachVolume']),
  'AWS::EC2::VPC': entity({
    type: 'vpc',
    noun: 'Vpc',
    pends: true,
    configure: attributes('ModifyVpcAttribute', { EnableDnsSupport: true, EnableDnsHostnames: false }),
  }),
  'AWS::EC2::VPCCidrBlock': link(
    ['VpcId'],
    ['AssociateVpcCidrBlock', 'AssociateVpcCidrBlock', 'DisassociateVpcCidrBlock'],
  ),
  'AWS::EC2::VPCEndpoint': {
    ...entity({
      type: 'vpc-endpoint',
      noun: 'VpcEndpoint',
      pends: true,
      uses: ['VpcId'],
      configure: modifiedBy('ModifyVpcEndpoint'),
    }),
    delete: (needs) => needs.add('ec2:DeleteVpcEndpoints', ec2Target(needs, 'vpc-endpoint', needs.id)),
  },
  'AWS::EC2::VPCGatewayAttachment': gatewayAttachment,
};
