import { CompositeEngine, TemplateContent } from '@aws/cloudformation-validate';
import { expect, test } from 'vitest';
import { findingsIn } from '../check/support.ts';
import * as valid from '../support/valid-resources.ts';

// This test compares `check` with AWS's own validator, on valid resources with one thing changed.

const tags = { Tags: [{ Key: 'team', Value: 'shop' }] };
const other = (Type, Properties) => ({ Type: `AWS::${Type}`, Properties });

const ORIGINALS = [
  valid.alarm({ AlarmName: 'errors', TreatMissingData: 'missing', Dimensions: [{ Name: 'Queue', Value: 'jobs' }] }),
  valid.cache({ EngineVersion: '7.1', AZMode: 'single-az' }),
  valid.dbCluster({ EngineVersion: '16.8', BackupRetentionPeriod: 7, PreferredBackupWindow: '03:00-04:00' }),
  valid.dbInstance({ EngineVersion: '8.4.7', DBInstanceIdentifier: 'shop', StorageType: 'io1', Iops: 3000 }),
  valid.eventRule({ Name: 'nightly', State: 'ENABLED', Targets: [{ Id: 'one', Arn: valid.ROLE_ARN }] }),
  valid.instance({ Tenancy: 'default', MetadataOptions: { HttpTokens: 'required', HttpPutResponseHopLimit: 2 } }),
  valid.lambda({ FunctionName: 'worker', MemorySize: 256, Timeout: 30, Architectures: ['arm64'] }),
  valid.queue({ QueueName: 'jobs', DelaySeconds: 5, VisibilityTimeout: 60 }),
  valid.repository({ RepositoryName: 'shop', ImageTagMutability: 'IMMUTABLE', ...tags }),
  valid.role({ RoleName: 'worker', Path: '/shop/', MaxSessionDuration: 3600, ...tags }),
  valid.stream({ Name: 'clicks', RetentionPeriodHours: 48 }),
  valid.table({ TableName: 'orders' }),
  other('ElasticLoadBalancingV2::TargetGroup', {
    Port: 80,
    Protocol: 'HTTP',
    VpcId: 'vpc-01234567',
    HealthyThresholdCount: 3,
  }),
  other('KMS::Alias', { AliasName: 'alias/shop', TargetKeyId: 'alias/other' }),
  other('Logs::LogGroup', { LogGroupName: '/shop/web', RetentionInDays: 7 }),
  other('S3::Bucket', { BucketName: 'shop-assets', VersioningConfiguration: { Status: 'Enabled' } }),
  other('SNS::Topic', { TopicName: 'alerts' }),
  other('SSM::Parameter', { Name: '/shop/mode', Type: 'String', Value: 'open', Tier: 'Standard' }),
];

function changesOf(value) {
  const common = { removed: undefined, 'wrong kind': Array.isArray(value) ? 'text' : [['list']] };
  if (typeof value === 'number') return { ...common, negative: -7, zero: 0, huge: 99_999_999 };
  if (typeof value !== 'string') return Array.isArray(value) ? { ...common, emptied: [] } : common;
  return { ...common, emptied: '', long: value + 'x'.repeat(3000), odd: 'Not this!', capitals: value.toUpperCase() };
}

function* mutantsOf(parent, path, rebuild) {
  for (const [key, value] of Object.entries(parent)) {
    // Policies and code have grammars of their own, which are tested with their services.
    if (/Document$|^ZipFile$/.test(key)) continue;
    const put = (next) => rebuild(Array.isArray(parent) ? parent.with(key, next) : { ...parent, [key]: next });
    const place = Array.isArray(parent) ? path : `${path}.${key}`;
    for (const [change, next] of Object.entries(changesOf(value))) {
      if (next !== value && !(Array.isArray(parent) && next === undefined))
        yield { name: `${place} ${change}`, resource: put(next) };
    }
    if (typeof value === 'object') yield* mutantsOf(value, place, put);
  }
}

/** Every kind of disagreement, by who refuses and what was changed, with its reason. */
const ACCOUNTED = {
  'The validator only warns of a value that a list lacks, and AWS refuses it.':
    /^we refuse: .*\.(ComparisonOperator|Statistic|TreatMissingData|State|Tenancy|HttpTokens|Architectures|ImageTagMutability|AttributeType|Protocol|RetentionInDays|Status|Type|Tier) /,
  'The validator lacks rules that the services state in prose.':
    /^we refuse: (CloudWatch::Alarm\.(Namespace|Period|EvaluationPeriods)|RDS::DB\w+\.(\w*MasterUser\w+|Preferred\w+|Iops)|Lambda::Function\.Handler|DynamoDB::Table\.AttributeDefinitions|SNS::Topic\.TopicName) /,
  "Handlers mostly take an empty optional value as left out, so only the type's own schema refuses one.":
    /^we (pass|warn): .* emptied$/,
  'An engine, a version or a type that our data lacks may only be newer.':
    /^we warn: .*\.(Engine|EngineVersion|CacheNodeType|DBInstanceClass) (long|odd|capitals)$/,
  'AWS adds kinds of alarm, so one that names no metric may be of a new kind.':
    /^we warn: CloudWatch::Alarm\.MetricName removed$/,
  "The schema and the API's model disagree on the limit.":
    /^we warn: (ECR::Repository\.Tags\.Key|KMS::Alias\.TargetKeyId) long$/,
  'The type is real, so its service refuses the value in a deployment.':
    /^we (pass|warn): (EC2::Instance\.ImageId|.*TargetGroup\.VpcId|RDS::DBInstance\.Engine|IAM::Role\.Path|Lambda::Function\.FunctionName) /,
};

test('check and AWS’s validator refuse the same templates, except for known reasons', () => {
  const mutants = ORIGINALS.flatMap(({ Type, Properties }) => [
    { name: `${Type.slice(5)} unchanged`, resource: { Type, Properties } },
    ...mutantsOf(Properties, Type.slice(5), (changed) => ({ Type, Properties: changed })),
  ]);
  const engine = new CompositeEngine();
  const disagreements = mutants.flatMap(({ name, resource }) => {
    const text = JSON.stringify({ Resources: { It: resource } });
    const theirs = engine
      .validateTemplate(new TemplateContent(text, 'template.json'))
      .diagnostics.filter(({ severity }) => severity === 'FATAL' || severity === 'ERROR');
    const ours = findingsIn(text, { region: 'us-east-1' });
    const refusals = ours.filter(({ severity }) => severity === 'error');
    if (theirs.length > 0 === refusals.length > 0) return [];
    const who = refusals.length > 0 ? 'we refuse' : ours.length > 0 ? 'we warn' : 'we pass';
    return { key: `${who}: ${name}`, message: (theirs[0] ?? refusals[0]).message };
  });
  engine.free();

  const kinds = Object.entries(ACCOUNTED);
  const unaccounted = disagreements.filter(({ key }) => !kinds.some(([, pattern]) => pattern.test(key)));
  expect(mutants.length).toBeGreaterThan(500);
  expect(
    unaccounted.map(({ key, message }) => `${key}: ${message.replace(/x{20,}/g, '…').slice(0, 130)}`).join('\n'),
  ).toBe('');
  expect(kinds.filter(([, pattern]) => !disagreements.some(({ key }) => pattern.test(key)))).toEqual([]);
});
