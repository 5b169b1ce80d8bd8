import * as sdk from '@aws-sdk/client-ssm';
import { callerArn } from '../../../api/auth/authorize.ts';
import type { Call } from '../../../api/call.ts';
import { action, defineApi } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { rememberGuestSecret } from '../../common/guest-secrets.ts';
import type { Parameter } from '../model.ts';
import { invalid } from '../validation.ts';
import { authorizeKey, byName, checkNames, onParameter, onParameters } from './authorization.ts';
import { commandReadActions } from './command-reads.ts';
import { commandActions } from './commands.ts';
import { documentActions } from './documents.ts';
import { managedInstanceActions } from './managed-instances.ts';
import { readActions } from './reads.ts';

function putParameter(input: sdk.PutParameterRequest, call: Call): sdk.PutParameterResult {
  const type = input.Type ?? call.services.ssm.find(call.region, input.Name!)?.type;
  if (type === 'SecureString') rememberGuestSecret(call, input.Value!);
  if (input.Overwrite && input.Tags?.length) {
    throw invalid(
      "Invalid request: tags and overwrite can't be used together. To create a parameter with tags, please remove overwrite flag. To update tags for an existing parameter, please use AddTagsToResource or RemoveTagsFromResource.",
    );
  }
  if (type === 'SecureString') {
    const parameter = { keyId: input.KeyId, arn: call.services.ssm.arnOf(call.region, input.Name!) };
    authorizeKey(call, parameter, input.Tier === 'Advanced' ? 'kms:GenerateDataKey' : 'kms:Encrypt');
  }
  const change = {
    name: input.Name!,
    value: input.Value!,
    type: input.Type,
    tier: input.Tier,
    dataType: input.DataType,
    description: input.Description,
    allowedPattern: input.AllowedPattern,
    keyId: input.KeyId,
    modifiedBy: callerArn(call),
  };
  const { version, tier } = call.services.ssm.put(call.region, change, {
    overwrite: input.Overwrite,
    tags: input.Overwrite ? undefined : input.Tags,
  });
  return { Version: version, Tier: tier };
}

function deleteParameter({ Name }: sdk.DeleteParameterRequest, { region, services: { ssm } }: Call): void {
  ssm.delete(region, ssm.getParameter(region, Name!).name);
}

function deleteParameters(
  input: sdk.DeleteParametersRequest,
  { region, services: { ssm } }: Call,
): sdk.DeleteParametersResult {
  const names = checkNames(input.Names);
  const deleted = names.filter((name) => ssm.findParameter(region, name));
  for (const name of deleted) ssm.delete(region, name);
  return { DeletedParameters: deleted, InvalidParameters: names.filter((name) => !deleted.includes(name)) };
}

function label(input: sdk.LabelParameterVersionRequest, { region, services }: Call): sdk.LabelParameterVersionResult {
  const result = services.ssm.label(region, input.Name!, input.Labels!, input.ParameterVersion);
  return { ParameterVersion: result.version, InvalidLabels: result.invalid };
}

function unlabel(
  input: sdk.UnlabelParameterVersionRequest,
  { region, services }: Call,
): sdk.UnlabelParameterVersionResult {
  const removed = services.ssm.unlabel(region, input.Name!, input.Labels!, input.ParameterVersion!);
  return { RemovedLabels: removed, InvalidLabels: input.Labels!.filter((each) => !removed.includes(each)) };
}

function tagged({ ResourceType, ResourceId }: sdk.ListTagsForResourceRequest, { region, services }: Call): Parameter {
  if (ResourceType !== 'Parameter') {
    throw new ApiError('InvalidResourceType', `Tags on a ${ResourceType} are not implemented by Stackyard.`);
  }
  const parameter = services.ssm.findParameter(region, ResourceId!);
  if (parameter) return parameter;
  throw new ApiError('InvalidResourceId', `Parameter ${ResourceId} not found.`);
}

const byResourceId = onParameter((input: sdk.ListTagsForResourceRequest) => input.ResourceId);

export const ssmApi = defineApi({
  name: 'ssm',
  protocol: 'json-1.1',
  version: '2014-11-06',
  actions: [
    ...readActions,
    ...commandActions,
    ...commandReadActions,
    ...documentActions,
    ...managedInstanceActions,
    action(sdk.PutParameter$, putParameter, byName),
    action(sdk.DeleteParameter$, deleteParameter, byName),
    action(sdk.DeleteParameters$, deleteParameters, onParameters),
    action(sdk.LabelParameterVersion$, label, byName),
    action(sdk.UnlabelParameterVersion$, unlabel, byName),
    action(
      sdk.AddTagsToResource$,
      (input: sdk.AddTagsToResourceRequest, call) =>
        call.services.ssm.retag(call.region, tagged(input, call), { add: input.Tags }),
      byResourceId,
    ),
    action(
      sdk.RemoveTagsFromResource$,
      (input: sdk.RemoveTagsFromResourceRequest, call) =>
        call.services.ssm.retag(call.region, tagged(input, call), { remove: input.TagKeys }),
      byResourceId,
    ),
    action(
      sdk.ListTagsForResource$,
      (input: sdk.ListTagsForResourceRequest, call): sdk.ListTagsForResourceResult => ({
        TagList: tagged(input, call).tags,
      }),
      byResourceId,
    ),
  ],
});
