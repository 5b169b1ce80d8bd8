import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';

const filter = (Name, ...Values) => ({ Filters: [{ Name, Values }] });
const ids = (items, member) => (items ?? []).map((item) => item[member]);
const ALIVE = filter('instance-state-name', 'pending', 'running', 'stopping', 'stopped', 'shutting-down');

/** By type, the physical ids of what the services hold. */
export async function existing({ yard, cfn, s3, ssm }) {
  const [scaling, ec2, iam, secrets, sns, sqs] = [AutoScaling, EC2, IAM, SecretsManager, SNS, SQS].map(
    (Client) => new Client(yard.settings()),
  );
  const { SecurityGroups } = await ec2.describeSecurityGroups({});
  const instances = (await ec2.describeInstances(ALIVE)).Reservations.flatMap((each) => each.Instances);
  return {
    'AWS::AutoScaling::AutoScalingGroup': ids(
      (await scaling.describeAutoScalingGroups({})).AutoScalingGroups,
      'AutoScalingGroupName',
    ),
    'AWS::AutoScaling::LaunchConfiguration': ids(
      (await scaling.describeLaunchConfigurations({})).LaunchConfigurations,
      'LaunchConfigurationName',
    ),
    'AWS::CloudFormation::Stack': ids(
      (await cfn.describeStacks({})).Stacks.filter((each) => each.ParentId),
      'StackId',
    ),
    'AWS::EC2::EIP': ids((await ec2.describeAddresses({})).Addresses, 'PublicIp'),
    'AWS::EC2::Instance': ids(instances, 'InstanceId'),
    'AWS::EC2::SecurityGroup': ids(
      SecurityGroups.filter((each) => each.GroupName !== 'default'),
      'GroupId',
    ),
    'AWS::EC2::Subnet': ids((await ec2.describeSubnets(filter('default-for-az', 'false'))).Subnets, 'SubnetId'),
    'AWS::EC2::VPC': ids((await ec2.describeVpcs(filter('is-default', 'false'))).Vpcs, 'VpcId'),
    'AWS::IAM::Role': ids((await iam.listRoles({})).Roles, 'RoleName'),
    'AWS::S3::Bucket': ids((await s3.listBuckets({})).Buckets, 'Name').filter((name) => name !== 'templates'),
    'AWS::SNS::Topic': ids((await sns.listTopics({})).Topics, 'TopicArn'),
    'AWS::SQS::Queue': (await sqs.listQueues({})).QueueUrls ?? [],
    'AWS::SSM::Parameter': ids((await ssm.describeParameters({})).Parameters, 'Name'),
    'AWS::SecretsManager::Secret': ids((await secrets.listSecrets({})).SecretList, 'ARN'),
  };
}

/** The resources that the account's stacks say they have, and the instances that their groups do. */
export async function claimed({ yard, cfn }) {
  const { AutoScalingInstances } = await new AutoScaling(yard.settings()).describeAutoScalingInstances({});
  const resources = AutoScalingInstances.map(({ InstanceId }) => ({
    ResourceType: 'AWS::EC2::Instance',
    PhysicalResourceId: InstanceId,
  }));
  for (const { StackId: StackName } of (await cfn.describeStacks({})).Stacks) {
    resources.push(...(await cfn.describeStackResources({ StackName })).StackResources);
  }
  return resources.filter(({ ResourceStatus }) => ResourceStatus !== 'DELETE_COMPLETE');
}
