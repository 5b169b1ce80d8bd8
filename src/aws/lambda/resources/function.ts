import { isDeepStrictEqual } from 'node:util';
import { type Attributes, type Resource, ResourceFailure } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { ignoredIfSet } from '../../common/resources/notices.ts';
import { type Tagged, tagMapOf } from '../../common/resources/tags.ts';
import type { ArchiveSource } from '../archives.ts';
import { type Lambda, whyOnlyRecorded } from '../lambda.ts';
import type { Code, LambdaFunction, Settings } from '../model.ts';
import { runtimeOf, settingsIn } from '../settings.ts';

interface Properties extends Settings, Tagged {
  FunctionName?: string;
  Code: Omit<ArchiveSource, 'ZipFile'> & { ZipFile?: string; ImageUri?: string };
  ReservedConcurrentExecutions?: number;
}

const IGNORED = new Map([
  ['DeadLetterConfig', 'an event that fails three times is dropped'],
  ['FileSystemConfigs', 'functions mount no file systems'],
  ['DurableConfig', 'functions have no durable executions'],
]);

async function withCode<T>(resource: Resource<Properties>, lambda: Lambda, use: (code: Code) => T): Promise<T> {
  const { ZipFile, ImageUri, ...inS3 } = resource.properties.Code;
  if (ImageUri !== undefined) return use({ kind: 'image', uri: ImageUri });
  if (ZipFile === undefined) return lambda.archives.take(resource.stack.region, inS3, use);
  const refuse = (reason: string): never => {
    throw new ResourceFailure(reason, { path: ['Properties', 'Code', 'ZipFile'] });
  };
  if (inS3.S3Bucket ?? inS3.S3Key)
    refuse('Please do not provide other FunctionCode parameters when providing a ZipFile.');
  if (resource.properties.Runtime && !runtimeOf(resource.properties)) {
    refuse('ZipFile can only be used when Runtime is set to either of nodejs or python.');
  }
  return use({ kind: 'inline', source: ZipFile });
}

function traitsOf(resource: Resource<Properties>): Pick<LambdaFunction, 'owner' | 'tags' | 'reservedConcurrency'> {
  return {
    owner: { stackId: resource.stack.id, logicalId: resource.logicalId },
    tags: tagMapOf(resource),
    reservedConcurrency: resource.properties.ReservedConcurrentExecutions,
  };
}

function describe(resource: Resource<Properties>, { arn, latest }: LambdaFunction): Attributes {
  ignoredIfSet(resource, resource.properties, IGNORED);
  const limit = whyOnlyRecorded(latest);
  if (limit) {
    const lacksCode = latest.code.kind === 'absent' || latest.code.kind === 'image';
    const path = ['Properties', lacksCode ? 'Code' : runtimeOf(latest.settings) ? 'Layers' : 'Runtime'];
    if (resource.stack.strict) throw new ResourceFailure(limit, { path });
    resource.notice({ kind: 'recorded', message: `The function is only recorded. ${limit}`, path });
  }
  return { Arn: arn, 'SnapStartResponse.ApplyOn': 'None', 'SnapStartResponse.OptimizationStatus': 'Off' };
}

export const lambdaFunction: Handler<Properties> = {
  nameProperty: 'FunctionName',

  create(resource, { lambda }) {
    const { properties, stack, physicalId } = resource;
    if (physicalId) return describe(resource, lambda.functions.get(stack.region, physicalId).fn);
    const name = properties.FunctionName ?? resource.generateName(64);
    return withCode(resource, lambda, (code) => {
      const fn = lambda.functions.create(stack.region, name, settingsIn(properties), code, traitsOf(resource));
      resource.identify(name);
      return describe(resource, fn);
    });
  },

  async update(resource, { lambda }, previous) {
    const { properties, stack, physicalId } = resource;
    const current = (): LambdaFunction => lambda.functions.get(stack.region, physicalId).fn;
    const apply = (code: Code): LambdaFunction =>
      lambda.functions.update({ ...current(), ...traitsOf(resource) }, settingsIn(properties), code);
    // As on AWS, new content under the same key is not noticed.
    const { code } = current().latest;
    const keepsCode = isDeepStrictEqual(properties.Code, previous.Code) && code.kind !== 'absent';
    const fn = keepsCode ? apply(code) : await withCode(resource, lambda, apply);
    await lambda.noteChanged(fn);
    return describe(resource, fn);
  },

  async delete({ stack, physicalId }, { lambda }) {
    const target = lambda.functions.find(stack.region, physicalId);
    if (target) await lambda.deleteFunction(target.fn);
  },
};
