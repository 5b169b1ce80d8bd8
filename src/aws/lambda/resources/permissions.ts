import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';
import { bucketArn } from '../../s3/buckets.ts';
import type { ArchiveSource } from '../archives.ts';
import type { Settings } from '../model.ts';

type FunctionProperties = Settings & {
  FunctionName?: string;
  Code: ArchiveSource;
  ReservedConcurrentExecutions?: number;
};

/** Lambda reads code with the permissions of its caller. */
function readCode(needs: Needs<unknown>, { S3Bucket, S3Key, S3ObjectVersion }: ArchiveSource, property: string): void {
  const bucket = needs.services.s3.buckets.find(S3Bucket ?? '');
  if (!bucket) return;
  const object = { arn: `${bucketArn(bucket)}/${S3Key}`, policy: bucket.policy };
  needs.add(S3ObjectVersion ? 's3:GetObjectVersion' : 's3:GetObject', object, { property });
}

function selfOf(needs: Needs<FunctionProperties>): Target {
  const { resource, properties } = needs;
  const name = resource.physicalId ?? properties.FunctionName ?? resource.generateName(64);
  return needs.own(needs.arn('lambda', `function:${name}`));
}

function configure(needs: Needs<FunctionProperties>): void {
  const { Role, Code, ReservedConcurrentExecutions: reserved } = needs.properties;
  if (needs.changed('Role')) needs.passRole(Role, 'lambda', 'Role');
  if (needs.changed('Code')) readCode(needs, Code, 'Code');
  for (const arn of needs.added('Layers')) needs.add('lambda:GetLayerVersion', { arn }, { property: 'Layers' });
  const action = `lambda:${reserved === undefined ? 'Delete' : 'Put'}FunctionConcurrency`;
  needs.addIfChanged(selfOf(needs), { ReservedConcurrentExecutions: action });
}

const lambdaFunction: Permissions<FunctionProperties> = {
  create(needs) {
    needs.addTagged('lambda:CreateFunction', selfOf(needs), 'lambda:TagResource');
    configure(needs);
    needs.add('lambda:GetFunction', selfOf(needs), { alternative: 'lambda:GetFunctionConfiguration' });
  },
  update(needs) {
    const others = ['Code', 'Architectures', 'ReservedConcurrentExecutions'];
    needs.addIfOthersChanged('lambda:UpdateFunctionConfiguration', selfOf(needs), ...others);
    needs.addIfChanged(selfOf(needs), { Code: 'lambda:UpdateFunctionCode' });
    needs.addTagging(selfOf(needs), 'lambda:TagResource', 'lambda:UntagResource');
    configure(needs);
  },
  delete: (needs) => needs.add('lambda:DeleteFunction', selfOf(needs)),
};

type Part = { FunctionName: string; Principal?: string };

const onFunction = (action: string) => (needs: Needs<Part>) => {
  const { FunctionName, Principal } = needs.properties;
  const arn = needs.services.lambda.functions.arnOf(needs.region, FunctionName);
  needs.add(`lambda:${action}`, { arn }, { keys: { 'lambda:Principal': Principal } });
};

const onItself = (action: string) => (needs: Needs<unknown>) => needs.add(`lambda:${action}`, { arn: needs.id });

const layerVersion: Permissions<{ LayerName?: string; Content: ArchiveSource }> = {
  create(needs) {
    const { LayerName = needs.resource.logicalId, Content } = needs.properties;
    needs.add('lambda:PublishLayerVersion', { arn: needs.services.lambda.layers.arnOf(needs.region, LayerName) });
    readCode(needs, Content, 'Content');
  },
  update() {},
  delete: onItself('DeleteLayerVersion'),
};

export const permissions: PermissionsByType = {
  'AWS::Lambda::Alias': {
    create: onFunction('CreateAlias'),
    update: onFunction('UpdateAlias'),
    delete: onFunction('DeleteAlias'),
  },
  'AWS::Lambda::Function': lambdaFunction,
  'AWS::Lambda::LayerVersion': layerVersion,
  'AWS::Lambda::Permission': {
    create: onFunction('AddPermission'),
    update() {},
    delete: onFunction('RemovePermission'),
  },
  'AWS::Lambda::Version': { create: onFunction('PublishVersion'), update() {}, delete: onItself('DeleteFunction') },
};
