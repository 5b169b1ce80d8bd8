// These resources are valid, and refer to nothing. Each function takes properties to add or replace.

const resource = (Type, defaults) => (more?) => ({ Type: `AWS::${Type}`, Properties: { ...defaults, ...more } });

export const ROLE_ARN = 'arn:aws:iam::123456789012:role/worker';

export const alarm = resource('CloudWatch::Alarm', {
  ComparisonOperator: 'GreaterThanThreshold',
  EvaluationPeriods: 2,
  MetricName: 'Errors',
  Namespace: 'Shop',
  Period: 60,
  Statistic: 'Sum',
  Threshold: 1,
});

export const dbInstance = resource('RDS::DBInstance', {
  AllocatedStorage: '100',
  DBInstanceClass: 'db.t3.micro',
  Engine: 'mysql',
  ManageMasterUserPassword: true,
  MasterUsername: 'owner',
});

export const dbCluster = resource('RDS::DBCluster', {
  Engine: 'aurora-postgresql',
  ManageMasterUserPassword: true,
  MasterUsername: 'owner',
});

export const instance = resource('EC2::Instance', { ImageId: 'ami-0123456789abcdef0', InstanceType: 't3.micro' });

export const lambda = resource('Lambda::Function', {
  Code: { ZipFile: 'def main(event, context): pass' },
  Handler: 'index.main',
  Role: ROLE_ARN,
  Runtime: 'python3.13',
});

export const role = resource('IAM::Role', {
  AssumeRolePolicyDocument: {
    Version: '2012-10-17',
    Statement: [{ Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' }],
  },
});

export const table = resource('DynamoDB::Table', {
  AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
  BillingMode: 'PAY_PER_REQUEST',
  KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
});

export const cache = resource('ElastiCache::CacheCluster', {
  CacheNodeType: 'cache.t3.micro',
  Engine: 'redis',
  NumCacheNodes: 1,
});

export const eventRule = resource('Events::Rule', { ScheduleExpression: 'rate(5 minutes)' });
export const queue = resource('SQS::Queue', {});
export const repository = resource('ECR::Repository', {});
export const stream = resource('Kinesis::Stream', { ShardCount: 1 });
export const user = resource('IAM::User', {});
