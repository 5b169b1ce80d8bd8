import * as sdk from '@aws-sdk/client-lambda';
import type { Call } from '../../../api/call.ts';
import { action } from '../../../api/service-api.ts';
import { notFound } from '../errors.ts';
import type { Alias, LambdaFunction, LayerVersion } from '../model.ts';
import { authorizeCodeRead, configurationOf, functionAction, page, sizeAndDigestOf, timeOf } from './common.ts';

function describeAlias(fn: LambdaFunction, { name, version, description = '' }: Alias): sdk.AliasConfiguration {
  return { AliasArn: `${fn.arn}:${name}`, Name: name, FunctionVersion: version, Description: description };
}

function aliasOf(fn: LambdaFunction, name: string | undefined): Alias {
  const alias = fn.aliases.find((each) => each.name === name);
  if (!alias) throw notFound(`Alias not found: ${fn.arn}:${name}`);
  return alias;
}

function putAlias(fn: LambdaFunction, input: sdk.UpdateAliasRequest, call: Call, old?: Alias): sdk.AliasConfiguration {
  const { Name, FunctionVersion = old?.version, Description: description = old?.description } = input;
  const alias = { name: Name!, version: FunctionVersion!, description };
  call.services.lambda.functions.putAlias(fn, alias, { isNew: !old });
  return describeAlias(fn, alias);
}

export const versionActions = [
  functionAction(sdk.PublishVersion$, ({ fn }, { Description }: sdk.PublishVersionRequest, { services }) =>
    configurationOf({ fn, version: services.lambda.functions.publish(fn, Description).version }),
  ),
  functionAction(sdk.ListVersionsByFunction$, ({ fn }, input: sdk.ListVersionsByFunctionRequest) => {
    const { items, token } = page([fn.latest, ...fn.published], ({ version }) => version.padStart(7, '0'), input);
    return { Versions: items.map((version) => configurationOf({ fn, version })), NextMarker: token };
  }),
  functionAction(sdk.CreateAlias$, ({ fn }, input: sdk.CreateAliasRequest, call) => putAlias(fn, input, call)),
  functionAction(sdk.UpdateAlias$, ({ fn }, input: sdk.UpdateAliasRequest, call) =>
    putAlias(fn, input, call, aliasOf(fn, input.Name)),
  ),
  functionAction(sdk.GetAlias$, ({ fn }, { Name }: sdk.GetAliasRequest) => describeAlias(fn, aliasOf(fn, Name))),
  functionAction(sdk.DeleteAlias$, ({ fn }, { Name }: sdk.DeleteAliasRequest, { services }) =>
    services.lambda.functions.deleteAlias(fn, Name!),
  ),
  functionAction(sdk.ListAliases$, ({ fn }, input: sdk.ListAliasesRequest) => {
    const aliases = fn.aliases.filter(({ version }) => version === (input.FunctionVersion ?? version));
    const { items, token } = page(aliases, ({ name }) => name, input);
    return { Aliases: items.map((alias) => describeAlias(fn, alias)), NextMarker: token };
  }),
];

function describeLayer(layer: LayerVersion): sdk.GetLayerVersionResponse {
  return {
    LayerArn: layer.arn.replace(/:\d+$/, ''),
    LayerVersionArn: layer.arn,
    Version: layer.version,
    Description: layer.description ?? '',
    CreatedDate: timeOf(layer.createdAt),
    CompatibleRuntimes: layer.compatibleRuntimes as sdk.Runtime[],
    Content: sizeAndDigestOf(layer.code),
  };
}

function layerArnOf(
  { LayerName, VersionNumber }: Partial<sdk.GetLayerVersionRequest>,
  { region, services }: Call,
): string {
  return services.lambda.layers.arnOf(region, LayerName!) + (VersionNumber === undefined ? '' : `:${VersionNumber}`);
}

const onLayer = { resources: (input: Partial<sdk.GetLayerVersionRequest>, call: Call) => [layerArnOf(input, call)] };

function publishLayerVersion(input: sdk.PublishLayerVersionRequest, call: Call): Promise<sdk.GetLayerVersionResponse> {
  const { LayerName, Content = {}, Description: description, CompatibleRuntimes: compatibleRuntimes } = input;
  const { archives, layers } = call.services.lambda;
  authorizeCodeRead(call, Content);
  return archives.take(call.region, Content, (code) =>
    describeLayer(layers.publish(call.region, LayerName!, { code, description, compatibleRuntimes })),
  );
}

function getLayerVersion(input: sdk.GetLayerVersionRequest, call: Call): sdk.GetLayerVersionResponse {
  const layer = call.services.lambda.layers.find(layerArnOf(input, call));
  if (!layer) throw notFound('The resource you requested does not exist.');
  return describeLayer(layer);
}

function deleteLayerVersion(input: sdk.DeleteLayerVersionRequest, call: Call): Promise<void> {
  call.services.lambda.layers.delete(layerArnOf(input, call));
  return call.services.lambda.archives.discardUnused();
}

export const layerActions = [
  action(sdk.PublishLayerVersion$, publishLayerVersion, onLayer),
  action(sdk.GetLayerVersion$, getLayerVersion, onLayer),
  action(sdk.DeleteLayerVersion$, deleteLayerVersion, onLayer),
];
