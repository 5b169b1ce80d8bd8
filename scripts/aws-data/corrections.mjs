// Says where the published constraints are wrong, incomplete, or surer than their source makes them seem.
// An entry is `Type place keyword`. The place is `.` for the resource, `.Member`, `Definition` or `Definition.Member`,
// and takes in the items of a list.

/** AWS accepts what these forbid, or src/template/constraints/ has a better rule. */
const DROPPED = [
  // Several types may be joined by commas.
  'AutoScaling::AutoScalingGroup .HealthCheckType enum',
  // Repeats do not count.
  'CloudWatch::Alarm .AlarmActions maxItems',
  'CloudWatch::Alarm .InsufficientDataActions maxItems',
  'CloudWatch::Alarm .OKActions maxItems',
  // EC2 ignores the value.
  'EC2::EIP .Domain enum',
  // An address pool may be given together with a block from it.
  'EC2::Subnet . excludes Ipv4IpamPoolId',
  'EC2::Subnet . excludes Ipv6IpamPoolId',
  'EC2::Subnet . needs',
  'EC2::VPC . atMostOne',
  'EC2::VPC . needs',
  // These are an account's quotas, and they do not count white space.
  'IAM::ManagedPolicy .PolicyDocument maxLength',
  'IAM::Role .AssumeRolePolicyDocument maxLength',
  // The pattern leaves out fractions and signs.
  'Logs::MetricFilter MetricTransformation.MetricValue pattern',
  // A replica ignores what it takes from its source.
  'RDS::DBInstance . excludes',
  // The offerings have these, with their age in mind.
  'EC2::Instance .InstanceType enum',
  'EC2::LaunchTemplate LaunchTemplateData.InstanceType enum',
  'Lambda::Function .Runtime enum',
  // The higher limits are for managed instances alone.
  'Lambda::Function .MemorySize maximum',
  'Lambda::Function .Timeout maximum',
];

/** The service's own documentation states these. */
const CERTAIN = [
  'AutoScaling::AutoScalingGroup . atLeastOne',
  'AutoScaling::AutoScalingGroup LaunchTemplateSpecification atLeastOne',
  'CloudFront::Distribution CustomErrorResponse needs',
  'CloudFront::Distribution Origin excludes',
  'CloudFront::Distribution ViewerCertificate needs',
  'CloudWatch::Alarm . excludes',
  'CloudWatch::Alarm MetricDataQuery.Id pattern',
  'CodeCommit::Repository .RepositoryName pattern',
  'CodePipeline::Pipeline . atLeastOne',
  'CodePipeline::Pipeline . atMostOne',
  'CodePipeline::Pipeline ActionDeclaration.Name pattern',
  'EC2::Instance . excludes',
  'EC2::NetworkAclEntry . atLeastOne',
  'EC2::NetworkAclEntry . atMostOne',
  'EC2::SecurityGroup .GroupDescription pattern',
  'EC2::Subnet . excludes',
  'EC2::VPC . atLeastOne',
  'ElasticLoadBalancingV2::LoadBalancer . atMostOne',
  'Events::Rule . atLeastOne',
  'IAM::InstanceProfile .Roles pattern',
  'IAM::Policy . atLeastOne',
  'IAM::Policy .PolicyName pattern',
  'Route53::RecordSet . atLeastOne',
  'Route53::RecordSet . atMostOne',
  'S3::Bucket .BucketName pattern',
  'SNS::Topic .TopicName pattern',
];

/** AWS has widened these since, or is known to take more. */
const DOUBTFUL = [
  'CloudTrail::Trail DataResource.Type enum',
  'Events::EventBusPolicy .Action enum',
  'Glue::Table TableInput.TableType enum',
  'SecurityLake::Subscriber AwsLogSource.SourceName enum',
];

const ANY_CASE = ['ElasticLoadBalancing::LoadBalancer Listeners.Protocol enum'];

/** Limits that AWS documents and the data lacks. Some are in an API model, under a name that cfn-lint did not match. */
const ADDED = {
  'DynamoDB::Table .BillingMode': { enum: ['PAY_PER_REQUEST', 'PROVISIONED'] },
  'EC2::NetworkAclEntry .RuleNumber': { minimum: 1, maximum: 32_766 },
  'ElasticLoadBalancing::LoadBalancer ConnectionSettings.IdleTimeout': { minimum: 1, maximum: 4000 },
  'ElasticLoadBalancing::LoadBalancer HealthCheck.HealthyThreshold': { minimum: 2, maximum: 10 },
  'ElasticLoadBalancing::LoadBalancer HealthCheck.Interval': { minimum: 5, maximum: 300 },
  'ElasticLoadBalancing::LoadBalancer HealthCheck.Timeout': { minimum: 2, maximum: 60 },
  'ElasticLoadBalancing::LoadBalancer HealthCheck.UnhealthyThreshold': { minimum: 2, maximum: 10 },
  'ElasticLoadBalancing::LoadBalancer Listeners.InstancePort': { minimum: 1, maximum: 65_535 },
  'ElasticLoadBalancing::LoadBalancer Listeners.LoadBalancerPort': { minimum: 1, maximum: 65_535 },
  'ElasticLoadBalancingV2::LoadBalancer .Name': { maxLength: 32 },
  'ElasticLoadBalancingV2::TargetGroup .Name': { maxLength: 32 },
  'Lambda::Function .FunctionName': { maxLength: 64 },
  'RDS::DBInstance .BackupRetentionPeriod': { minimum: 0, maximum: 35 },
  'Route53::RecordSet .TTL': { minimum: 0, maximum: 2 ** 31 - 1 },
  'SecretsManager::Secret GenerateSecretString.PasswordLength': { minimum: 1, maximum: 4096 },
};

/** AWS adds to the lists of such members all the time, so a value that they lack may only be newer. */
const GROWING =
  /(Instance|Node|Compute|Worker)(Type|Class)s?$|(Engine|Runtime|Platform|Software|Protocol)Versions?$|Runtimes?$|Regions?$|^Accelerator|Manufacturers$|(Tls|TLS|Security)Policy$/;

/** Returns a type's constraints, corrected. It also takes growing lists out of `schema`, which would refuse by them. */
export function corrected(type, published, schema) {
  const constraints = published ?? { root: {}, definitions: {} };
  const owners = { '': constraints.root, ...constraints.definitions };
  const own = (entries) => entries.map((entry) => entry.split(' ')).filter(([name]) => `AWS::${name}` === type);

  for (const [name, place] of own(Object.keys(ADDED))) {
    const [definition, member] = place.split('.');
    // Each added definition is that of the property with the same name, or of its items.
    if (!owners[definition]) {
      owners[definition] = constraints.definitions[definition] = {};
      (constraints.root.members ??= {})[definition] = { ref: definition };
    }
    const node = ((owners[definition].members ??= {})[member] ??= {});
    const limits = Object.entries(ADDED[`${name} ${place}`]);
    const kept = (node.constraints ?? []).filter(({ keyword }) => !limits.some(([added]) => added === keyword));
    node.constraints = [...kept, ...limits.map(([keyword, argument]) => ({ keyword, argument, source: 'linter' }))];
  }

  const change = (entries, convert) => {
    for (const [, place, keyword, about] of own(entries)) {
      const [definition, member] = place.split('.');
      const nodes = withItems(member ? owners[definition]?.members?.[member] : owners[definition]);
      const matches = (each) => each.keyword === keyword && (!about || each.argument.includes(about));
      if (!nodes.some((node) => node.constraints?.some(matches)))
        throw new Error(`The correction of ${type} ${place} ${keyword} no longer applies.`);
      for (const node of nodes)
        node.constraints &&= node.constraints.flatMap((each) => (matches(each) ? convert(each) : each));
    }
  };
  change(DROPPED, () => []);
  change(CERTAIN, (each) => ({ ...each, doubtful: undefined }));
  change(DOUBTFUL, (each) => ({ ...each, doubtful: true }));
  change(ANY_CASE, (each) => ({ ...each, anyCase: true }));
  reconcileLists(Object.values(owners), schema);
  return constraints;
}

/** The specification is newer than the extract, so its lists of allowed values win. */
function reconcileLists(owners, schema) {
  const listed = new Set();
  for (const [name, { type }] of [schema.properties, ...Object.values(schema.structures)].flatMap(Object.entries)) {
    for (const each of withParts(type).filter(({ allowed }) => allowed)) {
      if (GROWING.test(name)) each.allowed = undefined;
      else listed.add(name);
    }
  }
  for (const [name, member] of owners.flatMap(({ members = {} }) => Object.entries(members))) {
    for (const node of withItems(member)) {
      node.constraints &&= node.constraints.flatMap((each) => {
        if (each.keyword !== 'enum') return each;
        if (listed.has(name)) return [];
        return GROWING.test(name) ? { ...each, doubtful: true } : each;
      });
    }
  }
}

const withItems = (node) => (node ? [node, ...withItems(node.items)] : []);
const withParts = (type) => [type, ...[type.of ?? []].flat().flatMap(withParts)];
