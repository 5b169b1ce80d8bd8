import { expect, test } from 'vitest';
import { resourceSchema, resourceTypeNames } from '../../src/schemas/resource-schemas.ts';
import { publishedViolations, quickLengthOf } from '../../src/template/constraints/published.ts';
import { translateJavaPattern } from '../../src/template/java-pattern.ts';
import {
  alarm,
  cache,
  dbCluster,
  dbInstance,
  eventRule,
  instance,
  lambda,
  queue,
  ROLE_ARN,
  repository,
  role,
  stream,
  table,
  user,
} from '../support/valid-resources.ts';
import { findingsIn, found } from './support.ts';

const about = (It, options = { region: 'us-east-1' }) =>
  findingsIn({ Resources: { It } }, options).map(({ severity, message }) => `${severity}: ${message}`);
const windows = (PreferredBackupWindow, PreferredMaintenanceWindow?) =>
  dbInstance({ PreferredBackupWindow, PreferredMaintenanceWindow });
const of = (type, usual) => (more?) => ({ Type: `AWS::${type}`, Properties: { ...usual, ...more } });
const task = of('ECS::TaskDefinition', {
  RequiresCompatibilities: ['FARGATE'],
  NetworkMode: 'awsvpc',
  Cpu: 256,
  Memory: 512,
});
const replicas = of('ElastiCache::ReplicationGroup', { ReplicationGroupDescription: 'carts', NumCacheClusters: 1 });
const version = (Engine, EngineVersion) => dbInstance({ Engine, EngineVersion });

test.each([
  ['ComparisonOperator does not take this value. Choose from', alarm({ ComparisonOperator: 'Above' })],
  ['EvaluationPeriods must be at least 1.', alarm({ EvaluationPeriods: 0 })],
  ['Dimensions[0].Name must have at most 255', alarm({ Dimensions: [{ Name: 'n'.repeat(256), Value: 'v' }] })],
  ['ExtendedStatistic cannot be given with Statistic.', alarm({ ExtendedStatistic: 'p99' })],
  ['a multiple of 60', alarm({ Period: 90 })],
  ['needs one of EventPattern, ScheduleExpression.', eventRule({ ScheduleExpression: undefined })],
  ['is written like rate(1 hour)', eventRule({ ScheduleExpression: 'rate(1 hours)' })],
  ['has six fields', eventRule({ ScheduleExpression: 'cron(0 3 * * * *)' })],
  ['Value must have at least 1 character', alarm({ Dimensions: [{ Name: 'Queue', Value: '' }] })],
  ['begins with "cache."', cache({ CacheNodeType: 't3.micro' })],
  ['RepositoryName must match the pattern', repository({ RepositoryName: 'Shop' })],
  ['It takes an ARN.', lambda({ Role: 'worker' })],
  ['Timeout must be at most 900.', lambda({ Timeout: 901 })],
  ['Lambda sets AWS_REGION itself', lambda({ Environment: { Variables: { AWS_REGION: 'x' } } })],
  ['no function with this Runtime since 2022-07-18. Try python3.', lambda({ Runtime: 'python3.6' })],
  ['no such size. Choose from large, xlarge, 2xlarge', instance({ InstanceType: 'c5.nano' })],
  ['a family and a size in lower case', instance({ InstanceType: 'T3.Micro' })],
  ['no such size', dbInstance({ DBInstanceClass: 'db.r5.small' })],
  ['does not create databases of this EngineVersion', version('mysql', '5.6')],
  ['does not create databases of this EngineVersion. Try 15.', version('postgres', '15.0')],
  ['This StorageType needs Iops', dbInstance({ StorageType: 'io2' })],
  ['from 0.5 to 50 times', dbInstance({ Iops: 6000 })],
  ['Below 400 GiB', dbInstance({ StorageType: 'gp3', Iops: 3000 })],
  ['MaxAllocatedStorage must be above', dbInstance({ MaxAllocatedStorage: 50 })],
  ['KmsKeyId needs StorageEncrypted', dbInstance({ KmsKeyId: 'alias/data' })],
  ['needs MonitoringRoleArn', dbInstance({ MonitoringInterval: 60 })],
  ['overlaps PreferredBackupWindow', windows('23:45-00:45', 'Tue:00:30-Tue:01:30')],
  ['overlaps PreferredBackupWindow', windows('00:10-00:50', 'sun:23:30-mon:00:30')],
  ['must last 30 minutes', windows('03:00-03:15')],
  ['is written like 03:00-04:00', windows('3am-4am')],
  ['needs MasterUserPassword', dbCluster({ ManageMasterUserPassword: false })],
  ['must name the keys', table({ KeySchema: [{ AttributeName: 'other', KeyType: 'HASH' }] })],
  ['KeySchema is a list', table({ KeySchema: 'id' })],
  ['BillingMode does not take this value', table({ BillingMode: 'ON_DEMAND' })],
  ['Tags[0] needs Value', repository({ Tags: [{ Key: 'team' }] })],
  ['may span one day', alarm({ Period: 300, EvaluationPeriods: 289 })],
  ['may span one week', alarm({ Period: 86_400, EvaluationPeriods: 8 })],
  ['a Memory from 512 to 2048', task({ Memory: 4096 })],
  ['AuthToken needs TransitEncryptionEnabled', replicas({ AuthToken: 'a'.repeat(20) })],
  ['NumCacheClusters of 2 or more', replicas({ AutomaticFailoverEnabled: true })],
  ['Performance Insights needs', dbInstance({ DBInstanceClass: 'db.t4g.micro', EnablePerformanceInsights: true })],
  ['QueueName ends with .fifo', queue({ FifoQueue: true, QueueName: 'jobs' })],
  ['This Path is reserved', role({ Path: '/aws-service-role/mine/' })],
  ['IAM ignores its case', user({ Tags: ['team', 'Team'].map((Key) => ({ Key, Value: 'a' })) })],
])('AWS refuses: %s', (words, resource) => {
  expect(about(resource)).toEqual([expect.stringContaining(words)]);
  expect(about(resource)[0]).toMatch(/^error/);
});

test.each([
  ['Unless it is newer', instance({ InstanceType: 'm12g.large' })],
  ['no such size as of', instance({ InstanceType: 'm7i.192xlarge' })],
  ['Unless it is newer', version('mysql', '8.4.99')],
  ['Unless it is newer', version('postgres', '31')],
  ['Unless it is newer', lambda({ Runtime: 'python3.31' })],
  ['Unless it is newer', cache({ EngineVersion: '19.0' })],
  ['Unless it is newer', dbCluster({ Engine: 'aurora-mysql', EngineVersion: '8.0.mysql_aurora.3.10.99' })],
  ['Unless it is newer', instance({ InstanceType: 'mac-m19.metal' })],
  ['has deprecated this EngineVersion', version('mysql', '8.0.28')],
  ['has retired the family', dbInstance({ DBInstanceClass: 'db.t2.micro' })],
  ['Case matters.', alarm({ Statistic: 'sum' })],
  ["IAM's default policy", user({ LoginProfile: { Password: 'onlyletters' } })],
  ['cannot create launch configurations', { ...instance(), Type: 'AWS::AutoScaling::LaunchConfiguration' }],
])('what the data cannot settle is a warning: %s', (words, resource) => {
  expect(about(resource)).toEqual([expect.stringContaining(words)]);
  expect(about(resource)[0]).toMatch(/^warning/);
});

test('a family that a region lacks is a warning there, and nothing in a region that is newer than the data', () => {
  const resource = dbInstance({ DBInstanceClass: 'db.x2g.large' });
  expect(about(resource, { region: 'eu-north-1' })).toEqual([expect.stringMatching(/^warning: eu-north-1 does not/)]);
  for (const region of ['us-east-1', 'aq-south-1', undefined]) expect(about(resource, { region })).toEqual([]);
});

test('a region will never have an old family of EC2 that it lacks, and may have gained a new one', () => {
  const at = (region, InstanceType) => about(instance({ InstanceType }), { region });
  expect(at('eu-north-1', 't2.micro')).toEqual([expect.stringMatching(/^error: .*eu-north-1 has no t2.micro/)]);
  expect(at('af-south-1', 'trn1.2xlarge')).toEqual([expect.stringMatching(/^warning: af-south-1 does not/)]);
  expect(at('eu-north-1', 't3.micro')).toEqual([]);
  for (const region of ['us-east-1', 'aq-south-1', undefined]) expect(at(region, 't2.micro')).toEqual([]);
});

test.each([
  ...[alarm, cache, dbCluster, dbInstance, eventRule, instance, lambda, role, stream, table].map((make) => make()),
  eventRule({ ScheduleExpression: 'cron(0/15 8-17 ? * MON-FRI *)' }),
  version('mysql', '8.0'),
  version('postgres', '16'),
  alarm({ Period: 86_400, EvaluationPeriods: 7 }),
  task({ Cpu: '1 vCPU', Memory: '2 GB' }),
  replicas(),
  version('mysql', '5.7.44-RDS.20250818'),
  windows('03:00-04:00', 'mon:04:00-mon:05:00'),
  dbInstance({ StorageType: 'gp3', AllocatedStorage: '400', Iops: 12_000 }),
  dbInstance({ MonitoringInterval: 60, MonitoringRoleArn: ROLE_ARN }),
  instance({ KeyName: '', Tenancy: '' }),
  lambda({ Role: '{{resolve:ssm:/roles/worker}}' }),
  repository({ RepositoryName: { 'Fn::Sub': '${AWS::StackName}-App' } }),
  alarm({ Dimensions: { 'Fn::Split': [',', { 'Fn::ImportValue': 'many' }] } }),
])('AWS accepts $Type %#', (resource) => expect(about(resource)).toEqual([]));

test("a finding is on the property's line, and a NoEcho value is neither judged nor shown", () => {
  const template = `
Parameters:
  Name: {Type: String, NoEcho: true, Default: Hidden Name}
Resources:
  Open:
    Type: AWS::Kinesis::Stream
    Properties:
      ShardCount: 1
      RetentionPeriodHours: 9000
  Hidden:
    Type: AWS::ECR::Repository
    Properties:
      RepositoryName: !Ref Name`;
  expect(findingsIn(template)).toMatchObject([{ line: 9, rule: 'property-value' }]);
});

test('a name is taken once, also where it is not known yet', () => {
  const named = (RepositoryName) => repository({ RepositoryName });
  const sub = (suffix) => named({ 'Fn::Sub': `\${AWS::StackName}-${suffix}` });
  expect(found({ Resources: { A: named('shop'), B: named('shop') } })).toEqual([
    expect.stringMatching(/^error duplicate-name/),
  ]);
  expect(found({ Resources: { A: sub('a'), B: sub('a') } })).toEqual([expect.stringMatching(/^error duplicate-name/)]);
  expect(found({ Resources: { A: sub('a'), B: sub('b'), C: repository(), D: repository() } })).toEqual([]);
  const onBus = (EventBusName) => eventRule({ Name: 'nightly', EventBusName });
  expect(found({ Resources: { A: onBus('one'), B: onBus('other') } })).toEqual([]);
});

test('AWS takes an AssertDescription directly under a rule, and serves attributes that no schema lists', () => {
  const Rule = { AssertDescription: 'Any', Assertions: [{ Assert: { 'Fn::Equals': ['a', 'a'] } }] };
  const Outputs = { Engine: { Value: { 'Fn::GetAtt': 'Db.Engine' } } };
  expect(found({ Rules: { Rule }, Resources: { Db: dbInstance() }, Outputs })).toEqual([]);
});

test("a pattern that backtracks without end, or that is not Java's, refuses nothing", () => {
  const judge = (argument, Name) => {
    const root = { members: { Name: { constraints: [{ keyword: 'pattern', argument, source: 'schema' }] } } };
    return publishedViolations('AWS::Some::Type', { root, definitions: {} }, { Name });
  };
  expect(judge('^(a+)+$', `${'a'.repeat(60)}!`)).toEqual([]);
  expect(judge('^(a+)+$', 'a!')).toHaveLength(1);
  expect(judge('^[a', 'b')).toEqual([]);
});

test('nearly every published pattern can be translated', () => {
  const text = JSON.stringify(resourceTypeNames().map((type) => resourceSchema(type).constraints));
  const patterns = new Set(
    [...text.matchAll(/"keyword":"pattern","argument":("(?:\\.|[^"\\])*")/g)].map(([, each]) => each),
  );
  const untranslated = [...patterns].filter((pattern) => {
    try {
      return !translateJavaPattern(JSON.parse(pattern));
    } catch {
      return true;
    }
  });
  expect(patterns.size).toBeGreaterThan(1500);
  expect(untranslated.length, untranslated.join('\n')).toBeLessThan(patterns.size / 100);
});

test.each([
  ['^[a-z]+-\\d+$', 256],
  ['^([\\w.-]+|\\/[\\w.-]+(\\/[\\w.-]+)*)$', 64],
  ['^[a-z]+(?:\\.[^.]+)+$', 256],
  ['^(a+)+$', 0],
  ['^(-[a-z-]+)*$', 0],
  ['^(.[a-z]+)*$', 0],
  ['^(\\w[0-9]+)*$', 0],
  ['^((/[a-z]+)*)+$', 0],
])('the pattern %s needs no time limit on up to %i characters', (pattern, length) => {
  expect(quickLengthOf(pattern)).toBe(length);
});
