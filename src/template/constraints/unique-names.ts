import { resourceSchema } from '../../schemas/resource-schemas.ts';
import { own } from '../values.ts';

/** These types are identified by an ARN or an id, and still take a name only once in a region. */
const UNIQUE_NAMES: Record<string, string[]> = {
  'AWS::AutoScaling::LifecycleHook': ['AutoScalingGroupName', 'LifecycleHookName'],
  'AWS::Backup::BackupVault': ['BackupVaultName'],
  'AWS::CodeBuild::Project': ['Name'],
  'AWS::CodeCommit::Repository': ['RepositoryName'],
  'AWS::CodePipeline::Pipeline': ['Name'],
  'AWS::EC2::LaunchTemplate': ['LaunchTemplateName'],
  'AWS::ElastiCache::CacheCluster': ['ClusterName'],
  'AWS::ElastiCache::ReplicationGroup': ['ReplicationGroupId'],
  'AWS::ElasticLoadBalancing::LoadBalancer': ['LoadBalancerName'],
  'AWS::ElasticLoadBalancingV2::LoadBalancer': ['Name'],
  'AWS::ElasticLoadBalancingV2::TargetGroup': ['Name'],
  'AWS::Events::Rule': ['EventBusName', 'Name'],
  'AWS::IAM::ManagedPolicy': ['ManagedPolicyName'],
  'AWS::SecretsManager::Secret': ['Name'],
  'AWS::SNS::Topic': ['TopicName'],
  'AWS::SQS::Queue': ['QueueName'],
  'AWS::StepFunctions::StateMachine': ['StateMachineName'],
  'AWS::Scheduler::Schedule': ['GroupName', 'Name'],
};

/**
 * Lists the properties that no two resources of a type may have in common. The last is the name, and any others say
 * where it must be unique. A resource that leaves the name out gets one from CloudFormation.
 */
export function uniqueProperties(type: string): string[] {
  const schema = resourceSchema(type);
  const identifier = schema?.primaryIdentifier ?? [];
  const name = identifier.findLast((each) => /(Name|Identifier)$/.test(each));
  const isChosen = name !== undefined && identifier.every((each) => Object.hasOwn(schema?.properties ?? {}, each));
  return own(UNIQUE_NAMES, type) ?? (isChosen ? [...identifier.filter((each) => each !== name), name] : []);
}
