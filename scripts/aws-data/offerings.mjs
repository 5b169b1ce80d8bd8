// Reads the `Offerings` of src/schemas/constraints.ts: what AWS sells, and where.
import { join } from 'node:path';
import { CompositeEngine, TemplateContent } from '@aws/cloudformation-validate';
import { readJson } from './api-models.mjs';

const NODE_TYPES = {
  ec2: 'aws_ec2_instance/instancetype_enum',
  rds: 'aws_rds_dbinstance/dbinstanceclass_enum',
  elasticache: 'aws_elasticache_cachecluster/cachenodetype_enum',
  docdb: 'aws_docdb_dbinstance/dbinstanceclass_enum',
  neptune: 'aws_neptune_dbinstance/dbinstanceclass_enum',
  redshift: 'aws_redshift_cluster/nodetype_enum',
  dax: 'aws_dax_cluster/nodetype_enum',
  mq: 'aws_amazonmq_broker/instancetype_enum',
};

const union = (lists) => [...new Set(lists.flat())].sort((a, b) => a.localeCompare(b, 'en'));
const familyOf = (type) => type.slice(0, type.lastIndexOf('.'));
const familiesOf = (types) => union(types.map(familyOf));

export function offerings(data, models) {
  const read = (name) => readJson(join(data, `schemas/extensions/${name}.json`));
  const regionsOf = (name) => Object.entries(read(name)).filter(([region]) => region !== 'description');

  const instanceTypes = Object.entries(NODE_TYPES).map(([service, name]) => {
    const regions = regionsOf(name).map(([region, schema]) => [
      region,
      schema.enum ?? union(schema.allOf.map(({ then }) => then.properties.DBInstanceClass.enum)),
    ]);
    const priced = union(regions.map(([, types]) => types));
    const lacking = regions.map(([region, types]) => {
      const here = familiesOf(types);
      return [region, familiesOf(priced).filter((family) => !here.includes(family))];
    });
    if (service !== 'ec2') return [service, { all: priced, lacking: Object.fromEntries(lacking) }];
    const all = union([priced, models.shape('ec2', 'InstanceType').enum]);
    return [
      service,
      {
        all,
        lacking: lackingEc2Families(
          all,
          regions.map(([region]) => region),
        ),
      },
    ];
  });

  const classes = {};
  for (const rule of regionsOf(NODE_TYPES.rds).flatMap(([, { allOf }]) => allOf)) {
    const engine = rule.if.properties.Engine.const;
    classes[engine] = union([classes[engine] ?? [], rule.then.properties.DBInstanceClass.enum]);
  }

  const versionsIn = (name, part) =>
    Object.fromEntries(
      read(name)
        .allOf.filter((rule) => rule.if.properties.Engine.const)
        .map((rule) => [rule.if.properties.Engine.const, rule[part].properties.EngineVersion.enum]),
    );
  const runtimes = Object.entries(readJson(join(data, 'AdditionalSpecs/LmbdRuntimeLifecycle.json')));
  return {
    instanceTypes: Object.fromEntries(instanceTypes),
    databaseClasses: classes,
    engineVersions: {
      ...versionsIn('aws_rds_dbinstance/engine_version', 'then'),
      ...versionsIn('aws_elasticache_cachecluster/engine_version', 'then'),
    },
    deprecatedVersions: versionsIn('aws_rds_dbinstance/engine_version_deprecated', 'if'),
    runtimes: models.shape('lambda', 'Runtime').enum,
    runtimeEnds: Object.fromEntries(runtimes.map(([name, dates]) => [name, dates['create-block']])),
  };
}

/** cfn-lint lists the same EC2 types for every region. AWS's validator knows better, but tells only when it is asked. */
function lackingEc2Families(types, regions) {
  // A region that has a family has this size of it, if there is one.
  const trials = types.filter((type) => type.endsWith('.xlarge') || !types.includes(`${familyOf(type)}.xlarge`));
  const resources = trials.map((InstanceType, index) => [
    `Trial${index}`,
    { Type: 'AWS::EC2::Instance', Properties: { ImageId: 'ami-0123456789abcdef0', InstanceType } },
  ]);
  const template = new TemplateContent(JSON.stringify({ Resources: Object.fromEntries(resources) }), 'trial.json');
  const engine = new CompositeEngine();
  const offered = regions.map((region) => {
    const { diagnostics } = engine.validateTemplate(template, { pseudoParameterOverrides: { region } });
    const refused = diagnostics.flatMap(({ ruleId, entity }) => (ruleId === 'E3628' ? entity.logicalId : []));
    return familiesOf(trials.filter((_, index) => !refused.includes(`Trial${index}`)));
  });
  engine.free();
  const anywhere = union(offered);
  return Object.fromEntries(
    regions.map((region, index) => [region, anywhere.filter((family) => !offered[index].includes(family))]),
  );
}
