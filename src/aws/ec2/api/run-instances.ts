import { randomUUID } from 'node:crypto';
import type * as Sdk from '@aws-sdk/client-ec2';
import { RunInstances$ } from '@aws-sdk/client-ec2';
import { authorize } from '../../../api/auth/authorize.ts';
import type { Call } from '../../../api/call.ts';
import type { Action } from '../../../api/service-api.ts';
import { ApiError, invalidValue } from '../../../lib/api-error.ts';
import { arn } from '../../../lib/regions.ts';
import { invalidCombination, required } from '../errors.ts';
import { newId } from '../ids.ts';
import { effectiveData, type LaunchRequest } from '../launch.ts';
import type { LaunchData } from '../launch-data.ts';
import type { Instance } from '../model.ts';
import type { Region } from '../region.ts';
import { arnOf, ec2Action } from './actions.ts';
import { describeReservations } from './describe-instance.ts';

const launching = ec2Action<Sdk.RunInstancesRequest, Sdk.Reservation>(RunInstances$, (input, region, call) => {
  const [least, most] = [required('minCount', input.MinCount), required('maxCount', input.MaxCount)];
  if (least < 1 || most < least) throw invalidValue(`Invalid instance count range: ${least}-${most}`);
  const request = requestOf(input);
  const earlier = region.instances.list().filter((each) => each.reservation && each.token === request.token);
  for (const instance of earlier.length > 0 ? earlier : [call.services.ec2.dryRun(region.name, request)]) {
    authorizeLaunch(call, instance, request);
  }
  const instances = earlier.length > 0 ? earlier : launchAll(call, region, request, { least, most });
  return describeReservations(region, instances)[0]!;
});

export const runInstances: Action<Sdk.RunInstancesRequest> = {
  ...launching,
  // The resources are known only once the request has been laid over its launch template.
  authorizesItself: true,
  handle(input, call) {
    const request = requestOf(input);
    if (input.DryRun) authorizeLaunch(call, call.services.ec2.dryRun(call.region, request), request);
    return launching.handle(input, call);
  },
};

function requestOf({ ClientToken = randomUUID(), LaunchTemplate, ...data }: Sdk.RunInstancesRequest): LaunchRequest {
  return { token: ClientToken, launchTemplate: LaunchTemplate, data: data as LaunchData, tags: [] };
}

/** Launches as many as there is room for, or none if that is fewer than `least`. */
function launchAll(
  call: Call,
  region: Region,
  request: LaunchRequest,
  { least, most }: { least: number; most: number },
): Instance[] {
  const { ec2 } = call.services;
  const data = effectiveData(region, request);
  if (least > 1 && data.PrivateIpAddress) {
    throw invalidCombination('Multiple instances may not be launched with the same private IP address.');
  }
  region.account.checkCapacity(least);
  const id = newId('r');
  const launched: Instance[] = [];
  try {
    while (launched.length < most) {
      launched.push(ec2.launch(region.name, { ...request, reservation: { id, index: launched.length } }));
    }
  } catch (error) {
    if (!(error instanceof ApiError) || launched.length < least) {
      for (const each of launched) ec2.abandonLaunch(each, 'Too few instances could be launched');
      throw error;
    }
  }
  for (const each of launched) ec2.bootSoon(each);
  return launched;
}

function authorizeLaunch(call: Call, instance: Instance, request: LaunchRequest): void {
  const { iam, ec2 } = call.services;
  const region = ec2.region(call.region);
  const resources = [
    ...['instance', 'volume', 'network-interface'].map((type) => arnOf(region, '*', type)),
    ...[instance.subnetId, ...instance.securityGroupIds].map((id) => arnOf(region, id)),
    ...(instance.key ? [arnOf(region, instance.key.name, 'key-pair')] : []),
    arn({ service: 'ec2', region: region.name, account: '', resource: `image/${instance.imageId}` }),
  ];
  const tags = Object.fromEntries(instance.tags.map(({ Key, Value }) => [`aws:RequestTag/${Key}`, Value]));
  const context = { 'ec2:InstanceType': instance.type, ...tags };
  for (const resource of resources) authorize(call, { action: 'ec2:RunInstances', resource, context });
  for (const { ResourceType } of request.data.TagSpecifications ?? []) {
    const resource = arnOf(region, '*', ResourceType);
    authorize(call, { action: 'ec2:CreateTags', resource, context: { ...tags, 'ec2:CreateAction': 'RunInstances' } });
  }
  const roleName = instance.instanceProfileArn && iam.findInstanceProfile(instance.instanceProfileArn)?.roleName;
  const resource = roleName && iam.roles.find(roleName)?.arn;
  if (resource) {
    authorize(call, { action: 'iam:PassRole', resource, context: { 'iam:PassedToService': 'ec2.amazonaws.com' } });
  }
}
