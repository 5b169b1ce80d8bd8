import { isNeverOffered } from '../../schemas/requests/launches.ts';
import { inspectDbCluster, inspectDbInstance } from './databases.ts';
import type { Inspection } from './inspection.ts';
import { inspectEngine, inspectEngineVersion, inspectInstanceType, inspectRuntime } from './offerings.ts';

const COMBINATION = 'property-combination';

/** The rules that depend on a property's value or on what AWS offers, from the services' documentation. */
export const SERVICE_RULES: Record<string, (at: Inspection) => void> = {
  'AWS::AmazonMQ::Broker': (at) => inspectInstanceType(at, 'HostInstanceType', 'mq'),
  'AWS::AutoScaling::AutoScalingGroup'(at) {
    for (const override of at.each('MixedInstancesPolicy', 'LaunchTemplate', 'Overrides'))
      inspectInstanceType(override, 'InstanceType', 'ec2');
  },
  'AWS::AutoScaling::LaunchConfiguration'(at) {
    inspectLaunchedType(at);
    at.violations.push({
      rule: 'launch-configuration',
      path: [],
      explanation:
        'Accounts made since 1 October 2024 cannot create launch configurations, so this fails in them. Use a launch template.',
    });
  },
  'AWS::CloudWatch::Alarm': inspectAlarm,
  'AWS::DAX::Cluster': (at) => inspectInstanceType(at, 'NodeType', 'dax'),
  'AWS::DocDB::DBInstance': (at) => inspectInstanceType(at, 'DBInstanceClass', 'docdb'),
  'AWS::DynamoDB::Table': inspectTable,
  'AWS::EC2::Instance': inspectLaunchedType,
  'AWS::EC2::LaunchTemplate'(at) {
    for (const data of at.each('LaunchTemplateData')) inspectLaunchedType(data);
  },
  'AWS::ECS::TaskDefinition': inspectTaskDefinition,
  'AWS::ElastiCache::CacheCluster': inspectCache,
  'AWS::ElastiCache::ReplicationGroup': inspectReplicationGroup,
  'AWS::ElasticLoadBalancingV2::Listener'(at) {
    if (!at.is('Protocol', 'HTTPS', 'TLS') || !at.lacks('Certificates')) return;
    const message = `A certificate must be specified for ${at.text('Protocol')} listeners`;
    at.refuse(COMBINATION, 'Protocol', message, 'A listener with this Protocol needs Certificates.');
  },
  'AWS::Events::Rule': inspectSchedule,
  'AWS::IAM::Role'(at) {
    inspectIamTags(at);
    if (!at.text('Path')?.startsWith('/aws-service-role/')) return;
    const message = "Path prefix '/aws-service-role/' can only be used for AWS Service linked Roles";
    at.refuse('property-value', 'Path', message, 'This Path is reserved. Use AWS::IAM::ServiceLinkedRole.');
  },
  'AWS::IAM::User'(at) {
    inspectIamTags(at);
    for (const profile of at.each('LoginProfile')) inspectPassword(profile);
  },
  'AWS::Lambda::Function': inspectFunction,
  'AWS::Neptune::DBInstance': (at) => inspectInstanceType(at, 'DBInstanceClass', 'neptune'),
  'AWS::RDS::DBCluster': inspectDbCluster,
  'AWS::RDS::DBInstance': inspectDbInstance,
  'AWS::Redshift::Cluster': (at) => inspectInstanceType(at, 'NodeType', 'redshift'),
  'AWS::SQS::Queue'(at) {
    const name = at.text('QueueName');
    if (name === undefined || (name.endsWith('.fifo') ? !at.isOff('FifoQueue') : !at.is('FifoQueue', 'true'))) return;
    const message = name.endsWith('.fifo')
      ? 'Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length'
      : 'The name of a FIFO queue can only include alphanumeric characters, hyphens, or underscores, must end with .fifo suffix and be 1 to 80 in length.';
    at.refuse(COMBINATION, 'QueueName', message, 'QueueName ends with .fifo if FifoQueue is true, and only then.');
  },
};

/** A type that its region will never have is left to the rules of a launch, which refuse it. */
function inspectLaunchedType(at: Inspection): void {
  if (!isNeverOffered(at.text('InstanceType') ?? '', at.region)) inspectInstanceType(at, 'InstanceType', 'ec2');
}

function inspectCache(at: Inspection): void {
  inspectInstanceType(at, 'CacheNodeType', 'elasticache');
  inspectEngine(at, ['memcached', 'redis', 'valkey']);
  // Redis 6 may be asked for as `6.x`.
  if (!at.is('EngineVersion', '6.x')) inspectEngineVersion(at);
}

function inspectReplicationGroup(at: Inspection): void {
  inspectCache(at);
  if (!at.lacks('GlobalReplicationGroupId', 'PrimaryClusterId')) return;
  if (at.has('AuthToken') && at.isOff('TransitEncryptionEnabled')) {
    const message = 'The AUTH token is only supported when encryption-in-transit is enabled';
    at.refuse(COMBINATION, 'AuthToken', message, 'AuthToken needs TransitEncryptionEnabled to be true.');
  }
  const isSingle =
    at.number('NumCacheClusters') === 1 && at.lacks('NumNodeGroups', 'NodeGroupConfiguration', 'ClusterMode');
  if (isSingle && at.is('AutomaticFailoverEnabled', 'true')) {
    const message = 'When using automatic failover, there must be at least 2 cache clusters in the replication group.';
    at.refuse(
      COMBINATION,
      'NumCacheClusters',
      message,
      'AutomaticFailoverEnabled needs NumCacheClusters of 2 or more.',
    );
  }
}

function inspectAlarm(at: Inspection): void {
  const period = at.number('Period');
  if (period % 60 > 0 && ![10, 20, 30].includes(period)) {
    const message = 'Period must be 10, 20, 30 or a multiple of 60';
    at.refuse('property-value', 'Period', message, `${message}.`);
  }
  const [span, seconds] = period < 3600 ? ['day', 86_400] : ['week', 604_800];
  if (period * at.number('EvaluationPeriods') > seconds) {
    const message = `Metrics cannot be checked across more than a ${span} (EvaluationPeriods * Period must be <= ${seconds})`;
    at.refuse(
      COMBINATION,
      'EvaluationPeriods',
      message,
      `With this Period, EvaluationPeriods may span one ${span} at most.`,
    );
  }
  if (at.number('DatapointsToAlarm') > at.number('EvaluationPeriods')) {
    const message = 'DatapointsToAlarm must be less than or equal to EvaluationPeriods';
    at.refuse(COMBINATION, 'DatapointsToAlarm', message, `${message}.`);
  }
  if (!at.has('MetricName') || !at.lacks('Metrics')) return;
  if (at.lacks('Statistic', 'ExtendedStatistic')) {
    const message = 'Exactly one of Statistic or ExtendedStatistic must be set';
    at.refuse(COMBINATION, 'MetricName', message, 'An alarm on a MetricName needs Statistic or ExtendedStatistic.');
  }
  for (const name of ['Namespace', 'Period'].filter((each) => at.lacks(each)))
    at.refuse(COMBINATION, 'MetricName', `${name} must not be null`, `An alarm on a MetricName needs ${name}.`);
}

function inspectSchedule(at: Inspection): void {
  const schedule = at.text('ScheduleExpression')?.trim();
  if (schedule === undefined) return;
  const [, count, plural] = /^rate\( *(\d+) +(?:minute|hour|day)(s?) *\)$/.exec(schedule) ?? [];
  const fields = /^cron\((.*)\)$/.exec(schedule)?.[1]?.trim().split(/\s+/) ?? [];
  const isRate = plural ? Number(count) > 1 : Number(count) === 1;
  if (isRate || (fields.length === 6 && (fields[2] === '?') !== (fields[4] === '?'))) return;
  const explanation = schedule.startsWith('cron')
    ? 'A cron ScheduleExpression has six fields, with ? for either the day of the month or the day of the week: cron(0 3 * * ? *).'
    : 'ScheduleExpression is written like rate(1 hour), rate(5 minutes) or cron(0 3 * * ? *).';
  at.refuse('property-value', 'ScheduleExpression', 'Parameter ScheduleExpression is not valid.', explanation);
}

function inspectTable(at: Inspection): void {
  const invalid = 'One or more parameter values were invalid:';
  if (at.is('BillingMode', 'PAY_PER_REQUEST')) {
    if (at.each('ProvisionedThroughput').some((throughput) => throughput.number('ReadCapacityUnits') > 0)) {
      const message = `${invalid} Neither ReadCapacityUnits nor WriteCapacityUnits can be specified when BillingMode is PAY_PER_REQUEST`;
      at.refuse(COMBINATION, 'ProvisionedThroughput', message, 'A table that is paid by request takes no capacity.');
    }
  } else if ((at.lacks('BillingMode') || at.is('BillingMode', 'PROVISIONED')) && at.lacks('ProvisionedThroughput')) {
    const explanation = 'A table needs ProvisionedThroughput, unless its BillingMode is PAY_PER_REQUEST.';
    at.refuse(COMBINATION, 'BillingMode', 'Property ProvisionedThroughput cannot be empty.', explanation);
  }
  if (at.has('KeySchema') && at.text('KeySchema') !== undefined) {
    const message = 'KeySchema is a list of keys, each with an AttributeName and a KeyType.';
    at.refuse('property-value', 'KeySchema', message, message);
  }
  const indexes = [at, ...at.each('GlobalSecondaryIndexes'), ...at.each('LocalSecondaryIndexes')];
  const keys = new Set(indexes.flatMap((index) => index.each('KeySchema')).map((key) => key.text('AttributeName')));
  const attributes = at.each('AttributeDefinitions');
  const defined = new Set(attributes.map((attribute) => attribute.text('AttributeName')));
  if (['GlobalSecondaryIndexes', 'LocalSecondaryIndexes', 'AttributeDefinitions'].some((name) => at.hides(name)))
    return;
  if (keys.has(undefined) || defined.has(undefined) || keys.size === 0 || !at.lacks('VectorIndexes')) return;
  if (keys.size === defined.size && [...keys].every((key) => defined.has(key))) return;
  const message = `${invalid} Number of attributes in KeySchema does not exactly match number of attributes defined in AttributeDefinitions`;
  const explanation = 'AttributeDefinitions must name the keys of the table and of its indexes, and nothing else.';
  at.refuse(COMBINATION, 'AttributeDefinitions', message, explanation);
}

/** The least and the most MiB of memory that Fargate gives a task, by its CPU units. */
const FARGATE_MEMORY = new Map<number, [number, number]>([
  [256, [512, 2048]],
  [512, [1024, 4096]],
  [1024, [2048, 8192]],
  [2048, [4096, 16_384]],
  [4096, [8192, 30_720]],
  [8192, [16_384, 61_440]],
  [16_384, [32_768, 122_880]],
]);

function inspectTaskDefinition(at: Inspection): void {
  if (!at.texts('RequiresCompatibilities').includes('FARGATE')) return;
  if (at.lacks('NetworkMode') || at.is('NetworkMode', 'bridge', 'host', 'none')) {
    const message = "Fargate only supports network mode 'awsvpc'.";
    at.refuse(COMBINATION, 'NetworkMode', message, 'A task for Fargate needs a NetworkMode of awsvpc.');
  }
  for (const name of ['Cpu', 'Memory'].filter((each) => at.lacks(each))) {
    const message = `Fargate requires that '${name.toLowerCase()}' be defined at the task level.`;
    at.refuse(COMBINATION, name, message, `A task for Fargate needs ${name}.`);
  }
  const [cpu, memory] = [at.number('Cpu'), at.number('Memory')];
  const [least = 0, most = Infinity] = FARGATE_MEMORY.get(cpu) ?? [];
  if (memory < least || memory > most) {
    const message = `No Fargate configuration exists for given values: ${cpu} CPU, ${memory} memory.`;
    at.refuse(COMBINATION, 'Memory', message, `With this Cpu, Fargate takes a Memory from ${least} to ${most}.`);
  }
}

function inspectIamTags(at: Inspection): void {
  const seen = new Set<string>();
  for (const tag of at.each('Tags')) {
    const key = tag.text('Key')?.toLowerCase();
    if (key === undefined) continue;
    if (seen.has(key)) {
      const message = 'Duplicate tag keys found. Please note that Tag keys are case insensitive.';
      tag.refuse('property-value', 'Key', message, 'An earlier tag has this Key. IAM ignores its case.');
    }
    seen.add(key);
  }
}

/** An account may set a policy of its own, but none allows fewer than six characters. */
function inspectPassword(profile: Inspection): void {
  const password = profile.text('Password');
  if (password === undefined) return;
  const kinds = [/[a-z]/, /[A-Z]/, /\d/, /[^a-z\d]/i].filter((kind) => kind.test(password)).length;
  if (password.length >= 8 && kinds >= 3) return;
  const explanation =
    "IAM's default policy wants a Password of 8 or more characters, with three of: capitals, small letters, digits and symbols.";
  const message = 'Password does not conform to the account password policy.';
  if (password.length < 6) profile.refuse('property-value', 'Password', message, explanation);
  else profile.warn('property-value', 'Password', explanation);
}

const RESERVED_VARIABLES =
  /^(_HANDLER|AWS_(DEFAULT_REGION|REGION|EXECUTION_ENV|ACCESS_KEY(_ID)?|SECRET_ACCESS_KEY|SESSION_TOKEN|LAMBDA_(FUNCTION_(NAME|MEMORY_SIZE|VERSION)|LOG_(GROUP|STREAM)_NAME|RUNTIME_API))|LAMBDA_(TASK_ROOT|RUNTIME_DIR))$/;

function inspectFunction(at: Inspection): void {
  inspectRuntime(at);
  for (const variables of at.each('Environment', 'Variables')) {
    for (const name of variables.keys().filter((key) => RESERVED_VARIABLES.test(key))) {
      const message = `Lambda was unable to configure your environment variables because the environment variables you have provided contains reserved keys that are currently not supported for modification. Reserved keys used in this request: ${name}`;
      variables.refuse('property-value', name, message, `Lambda sets ${name} itself. Leave it out.`);
    }
  }
  for (const [name, most] of Object.entries({ MemorySize: 10_240, Timeout: 900 })) {
    if (!(at.number(name) > most) || !at.lacks('CapacityProviderConfig')) continue;
    const message = `'${name}' value failed to satisfy constraint: Member must have value less than or equal to ${most}`;
    at.refuse('property-value', name, message, `${name} must be at most ${most}.`);
  }
  if (!at.lacks('PackageType') && !at.is('PackageType', 'Zip')) return;
  for (const name of ['Runtime', 'Handler'].filter((each) => at.lacks(each))) {
    const message = 'Runtime and Handler are mandatory parameters for functions created with deployment packages.';
    at.refuse(COMBINATION, name, message, `A function that is not an image needs ${name}.`);
  }
  if (at.each('Code').some((code) => !code.lacks('ZipFile')) && /^(?!nodejs|python)./.test(at.text('Runtime') ?? '')) {
    const message = 'ZipFile can only be used when Runtime is set to either of nodejs or python.';
    at.refuse(COMBINATION, 'Runtime', message, 'Code in ZipFile needs a Runtime of Node.js or Python.');
  }
}
