import { parseValue } from '../../init/parse-value.ts';
import { isEmpty, type Mapping } from '../../init/value.ts';
import { isJsonObject } from '../../lib/json.ts';
import { metadataKey } from '../../protocol/guest/init-calls.ts';
import { Failure } from '../common/failure.ts';
import { log } from '../common/log.ts';
import { type CloudFormation, replyField } from './cloudformation.ts';

const END_OF_YEAR_9999 = 253_402_300_800;

export interface ResourceDetail {
  /** The key names the resource, whether its stack was asked for by name or by id. */
  key: string;
  status: string;
  lastUpdated: Date;
  physicalId?: string;
  metadata: Mapping;
}

export async function describeResource(
  client: CloudFormation,
  stack: string,
  resource: string,
): Promise<ResourceDetail> {
  log.debug(`Describing resource ${resource} in stack ${stack}`);
  const body = await client.call('DescribeStackResource', { LogicalResourceId: resource, StackName: stack });
  const detail = replyField(
    body,
    'DescribeStackResourceResponse',
    'DescribeStackResourceResult',
    'StackResourceDetail',
  );
  if (!isJsonObject(detail)) throw unusable('it is not JSON with a StackResourceDetail');
  const {
    ResourceStatus: status,
    LastUpdatedTimestamp: seconds,
    PhysicalResourceId: id,
    Metadata: text = null,
  } = detail;
  if (typeof status !== 'string') throw unusable('it has no ResourceStatus');
  if (typeof seconds !== 'number' || seconds >= END_OF_YEAR_9999)
    throw unusable('LastUpdatedTimestamp is not in epoch seconds');
  if (text !== null && typeof text !== 'string') throw unusable('Metadata is not a string');
  const metadata = parseValue(text || '{}');
  if (!(metadata instanceof Map) && !isEmpty(metadata)) throw unusable('Metadata does not hold an object');
  return {
    key: metadataKey(stack, resource),
    status,
    lastUpdated: new Date(Math.round(seconds * 1000)),
    physicalId: typeof id === 'string' ? id : undefined,
    metadata: metadata instanceof Map ? metadata : new Map(),
  };
}

/** Describes a resource, and fails if it has no metadata. */
export async function describeWithMetadata(
  client: CloudFormation,
  stack: string,
  resource: string,
): Promise<ResourceDetail> {
  const detail = await describeResource(client, stack, resource);
  if (detail.metadata.size === 0) throw new Failure(`Error: ${resource} does not specify any metadata`);
  return detail;
}

function unusable(why: string): Failure {
  return new Failure(`Unusable reply to DescribeStackResource: ${why}`);
}
