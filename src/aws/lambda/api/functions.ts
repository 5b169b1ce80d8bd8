import * as sdk from '@aws-sdk/client-lambda';
import { authorize } from '../../../api/auth/authorize.ts';
import type { Call } from '../../../api/call.ts';
import { action } from '../../../api/service-api.ts';
import type { ArchiveSource } from '../archives.ts';
import { invalid } from '../errors.ts';
import { type Code, LATEST, type LambdaFunction, type Target } from '../model.ts';
import { settingsIn } from '../settings.ts';
import { authorizeCodeRead, configurationOf, functionAction, page } from './common.ts';

function passRole(call: Call, roleArn: string | undefined): void {
  const context = { 'iam:PassedToService': 'lambda.amazonaws.com' };
  if (roleArn) authorize(call, { action: 'iam:PassRole', resource: roleArn, context });
}

async function withCode<T>(
  call: Call,
  source: ArchiveSource & { ImageUri?: string },
  use: (code: Code) => T,
): Promise<T> {
  if (source.ImageUri) return use({ kind: 'image', uri: source.ImageUri });
  authorizeCodeRead(call, source);
  return call.services.lambda.archives.take(call.region, source, use);
}

function describe(call: Call, fn: LambdaFunction, publishes = false): sdk.FunctionConfiguration {
  return configurationOf({ fn, version: publishes ? call.services.lambda.functions.publish(fn).version : fn.latest });
}

function createFunction(input: sdk.CreateFunctionRequest, call: Call): Promise<sdk.FunctionConfiguration> {
  const { functions } = call.services.lambda;
  const name = input.FunctionName!.replace(/^.*:function:/, '');
  passRole(call, input.Role);
  return withCode(call, input.Code!, (code) =>
    describe(
      call,
      functions.create(call.region, name, settingsIn(input), code, { tags: input.Tags ?? {} }),
      input.Publish,
    ),
  );
}

async function updateCode(target: Target, input: sdk.UpdateFunctionCodeRequest, call: Call) {
  const { lambda } = call.services;
  const configuration = await withCode(call, input, (code) => {
    const { fn } = lambda.functions.get(call.region, target.fn.name);
    return describe(call, input.DryRun ? fn : lambda.functions.update(fn, fn.latest.settings, code), input.Publish);
  });
  await lambda.noteChanged(target.fn);
  return configuration;
}

async function updateConfiguration({ fn }: Target, input: sdk.UpdateFunctionConfigurationRequest, call: Call) {
  const { lambda } = call.services;
  passRole(call, input.Role);
  const updated = lambda.functions.update(fn, { ...fn.latest.settings, ...settingsIn(input) }, fn.latest.code);
  await lambda.noteChanged(updated);
  return describe(call, updated);
}

async function deleteFunction({ fn, version, arn }: Target, _: unknown, { services: { lambda } }: Call): Promise<void> {
  if (arn === fn.arn) return lambda.deleteFunction(fn);
  if (version.version === LATEST) throw invalid('$LATEST version cannot be deleted without deleting the function.');
  if (!arn.endsWith(`:${version.version}`)) throw invalid('Deletion of aliases is not currently supported.');
  lambda.functions.deleteVersion(fn, version.version);
  await lambda.noteChanged(fn);
}

export const functionActions = [
  action(sdk.CreateFunction$, createFunction, {
    resources: ({ FunctionName }, { region, services }) => [services.lambda.functions.arnOf(region, FunctionName!)],
  }),
  action(sdk.ListFunctions$, (input: sdk.ListFunctionsRequest, call) => {
    const { items, token } = page(call.services.lambda.functions.list(call.region), ({ name }) => name, input);
    return { Functions: items.map((fn) => describe(call, fn)), NextMarker: token };
  }),
  functionAction(sdk.GetFunction$, (target): sdk.GetFunctionResponse => {
    const { tags, reservedConcurrency } = target.fn;
    const Concurrency =
      reservedConcurrency === undefined ? undefined : { ReservedConcurrentExecutions: reservedConcurrency };
    return { Configuration: configurationOf(target), Tags: tags, Concurrency };
  }),
  functionAction(sdk.GetFunctionConfiguration$, configurationOf),
  functionAction(sdk.UpdateFunctionCode$, updateCode),
  functionAction(sdk.UpdateFunctionConfiguration$, updateConfiguration),
  functionAction(sdk.DeleteFunction$, deleteFunction),
  functionAction(sdk.ListTags$, ({ fn }) => ({ Tags: fn.tags })),
  functionAction(sdk.TagResource$, ({ fn }, { Tags }: sdk.TagResourceRequest, { services }) => {
    services.lambda.functions.save({ ...fn, tags: { ...fn.tags, ...Tags } });
  }),
  functionAction(sdk.UntagResource$, ({ fn }, { TagKeys }: sdk.UntagResourceRequest, { services }) => {
    const tags = Object.fromEntries(Object.entries(fn.tags).filter(([key]) => !TagKeys?.includes(key)));
    services.lambda.functions.save({ ...fn, tags });
  }),
];
