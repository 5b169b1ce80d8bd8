import { awsCommand } from './common/aws-command.ts';
import { findKeyPair } from './ec2/key-pairs.ts';
import { registeredImages } from './ec2/own-images.ts';
import type { Region } from './ec2/region.ts';
import { unprotectCommand } from './rds/rds.ts';
import type { Services } from './services.ts';

/**
 * Gives the commands that delete a resource, in order. It gives none if the API cannot delete the resource, and
 * undefined if the resource is gone.
 */
type Deletion = (services: Services, region: string, id: string) => string[] | undefined;

const oneCommand =
  (words: string, find: (services: Services, region: string, id: string) => unknown): Deletion =>
  (services, region, id) =>
    find(services, region, id) ? [awsCommand(region, words, id)] : undefined;

const inEc2 = (words: string, find: (region: Region, id: string) => unknown): Deletion =>
  oneCommand(`ec2 ${words}`, ({ ec2 }, region, id) => find(ec2.region(region), id));

/** IAM deletes a role, user or group only after its policies. */
const policyHolder =
  (kind: 'role' | 'user' | 'group'): Deletion =>
  ({ iam }, region, name) => {
    const holder = iam[`${kind}s`].find(name);
    const named = `--${kind}-name ${name}`;
    return (
      holder && [
        ...holder.inlinePolicies.map((each) =>
          awsCommand(region, `iam delete-${kind}-policy ${named} --policy-name`, each.name),
        ),
        ...holder.attachedPolicyArns.map((arn) =>
          awsCommand(region, `iam detach-${kind}-policy ${named} --policy-arn`, arn),
        ),
        awsCommand(region, `iam delete-${kind} --${kind}-name`, name),
      ]
    );
  };

/** Only a stack can delete these, so one that has left its stack is still there. */
const noApiDeletesIt: Deletion = () => [];

/**
 * How to delete what a stack can leave behind, by type. Parts, such as routes and policies, go with what they belong
 * to, and recorded types hold nothing, so neither is here.
 */
export const DELETE_COMMANDS: Record<string, Deletion> = {
  'AWS::RDS::DBInstance'({ rds }, region, id) {
    const database = rds.databases.find(region, id);
    return (
      database && [
        ...(database.settings.DeletionProtection && database.status === 'available'
          ? [unprotectCommand(database)]
          : []),
        awsCommand(region, 'rds delete-db-instance --skip-final-snapshot --db-instance-identifier', id),
      ]
    );
  },
  'AWS::RDS::DBSnapshot': oneCommand('rds delete-db-snapshot --db-snapshot-identifier', ({ rds }, region, id) =>
    rds.snapshots.find(region, id),
  ),
  'AWS::RDS::DBSubnetGroup': oneCommand('rds delete-db-subnet-group --db-subnet-group-name', ({ rds }, region, id) =>
    rds.groups.subnetGroups.get(region, id),
  ),
  'AWS::RDS::DBParameterGroup': oneCommand(
    'rds delete-db-parameter-group --db-parameter-group-name',
    ({ rds }, region, id) => rds.groups.parameterGroups.get(region, id),
  ),

  'AWS::EFS::FileSystem': ({ efs }, region, id) =>
    efs.fileSystems.get(region, id) && [
      ...efs
        .targetsOf(region, id)
        .map((target) => awsCommand(region, 'efs delete-mount-target --mount-target-id', target.id)),
      awsCommand(region, 'efs delete-file-system --file-system-id', id),
    ],
  'AWS::EFS::MountTarget': oneCommand('efs delete-mount-target --mount-target-id', ({ efs }, region, id) =>
    efs.mountTargets.get(region, id),
  ),
  'AWS::EFS::AccessPoint': oneCommand('efs delete-access-point --access-point-id', ({ efs }, region, id) =>
    efs.accessPoints.get(region, id),
  ),

  'AWS::S3::Bucket': ({ s3 }, region, name) =>
    s3.hasBucket(name) ? [awsCommand(region, 's3 rb --force', `s3://${name}`)] : undefined,
  'AWS::SQS::Queue': oneCommand('sqs delete-queue --queue-url', ({ sqs }, region, url) =>
    sqs.queues.findByUrl(region, url),
  ),
  'AWS::SNS::Topic': oneCommand('sns delete-topic --topic-arn', ({ sns }, _, arn) => sns.topics.find(arn)),
  'AWS::SSM::Parameter': oneCommand('ssm delete-parameter --name', ({ ssm }, region, name) =>
    ssm.findParameter(region, name),
  ),
  'AWS::SecretsManager::Secret': oneCommand(
    'secretsmanager delete-secret --force-delete-without-recovery --secret-id',
    ({ secrets }, region, arn) => secrets.find(region, arn),
  ),
  'AWS::Lambda::Function': oneCommand('lambda delete-function --function-name', ({ lambda }, region, name) =>
    lambda.functions.find(region, name),
  ),
  'AWS::Lambda::LayerVersion'({ lambda }, region, arn) {
    const layer = lambda.layers.find(arn);
    const words = `lambda delete-layer-version --version-number ${layer?.version} --layer-name`;
    return layer && [awsCommand(region, words, layer.name)];
  },
  'AWS::Logs::LogGroup': oneCommand('logs delete-log-group --log-group-name', ({ logs }, region, name) =>
    logs.findGroup(region, name),
  ),
  'AWS::Route53::HostedZone': oneCommand('route53 delete-hosted-zone --id', ({ route53 }, _, id) => route53.find(id)),

  'AWS::IAM::Role': policyHolder('role'),
  'AWS::IAM::User': policyHolder('user'),
  'AWS::IAM::Group': policyHolder('group'),
  'AWS::IAM::ManagedPolicy': oneCommand('iam delete-policy --policy-arn', ({ iam }, _, arn) =>
    iam.policies.findByArn(arn),
  ),
  'AWS::IAM::InstanceProfile'({ iam }, region, name) {
    const profile = iam.profiles.find(name);
    const removeRole = `iam remove-role-from-instance-profile --instance-profile-name ${name} --role-name`;
    return (
      profile && [
        ...(profile.roleName ? [awsCommand(region, removeRole, profile.roleName)] : []),
        awsCommand(region, 'iam delete-instance-profile --instance-profile-name', name),
      ]
    );
  },

  'AWS::EC2::Instance': inEc2(
    'terminate-instances --instance-ids',
    ({ instances }, id) => (instances.find(id)?.state ?? 'terminated') !== 'terminated',
  ),
  'AWS::EC2::Image': inEc2('deregister-image --image-id', (region, id) =>
    registeredImages(region).some((each) => each.id === id),
  ),
  'AWS::EC2::Volume': inEc2('delete-volume --volume-id', ({ volumes }, id) => volumes.find(id)),
  'AWS::EC2::Snapshot': inEc2('delete-snapshot --snapshot-id', ({ snapshots }, id) => snapshots.find(id)),
  'AWS::EC2::VPC': inEc2('delete-vpc --vpc-id', ({ vpcs }, id) => vpcs.find(id)),
  'AWS::EC2::Subnet': inEc2('delete-subnet --subnet-id', ({ subnets }, id) => subnets.find(id)),
  'AWS::EC2::RouteTable': inEc2('delete-route-table --route-table-id', ({ routeTables }, id) => routeTables.find(id)),
  'AWS::EC2::NetworkAcl': inEc2('delete-network-acl --network-acl-id', ({ acls }, id) => acls.find(id)),
  'AWS::EC2::InternetGateway': inEc2('delete-internet-gateway --internet-gateway-id', ({ gateways }, id) =>
    gateways.find(id),
  ),
  'AWS::EC2::NatGateway': inEc2('delete-nat-gateway --nat-gateway-id', ({ natGateways }, id) => natGateways.find(id)),
  'AWS::EC2::VPCEndpoint': inEc2('delete-vpc-endpoints --vpc-endpoint-ids', ({ endpoints }, id) => endpoints.find(id)),
  'AWS::EC2::KeyPair': inEc2('delete-key-pair --key-name', findKeyPair),
  'AWS::EC2::SecurityGroup'({ ec2 }, region, nameOrId) {
    const group = ec2
      .region(region)
      .groups.list()
      .find(({ id, name }) => id === nameOrId || name === nameOrId);
    return group && [awsCommand(region, 'ec2 delete-security-group --group-id', group.id)];
  },
  'AWS::EC2::EIP'({ ec2 }, region, publicIp) {
    const allocation = ec2
      .region(region)
      .addresses.list()
      .find(({ address }) => address === publicIp);
    return allocation && [awsCommand(region, 'ec2 release-address --allocation-id', allocation.id)];
  },

  'AWS::EC2::LaunchTemplate': noApiDeletesIt,
  'AWS::EC2::NetworkInterface': noApiDeletesIt,
  'AWS::AutoScaling::AutoScalingGroup': noApiDeletesIt,
  'AWS::AutoScaling::LaunchConfiguration': noApiDeletesIt,
  'AWS::ElasticLoadBalancing::LoadBalancer': noApiDeletesIt,
  'AWS::ElasticLoadBalancingV2::LoadBalancer': noApiDeletesIt,
  'AWS::ElasticLoadBalancingV2::TargetGroup': noApiDeletesIt,
};
