import * as sdk from '@aws-sdk/client-ssm';
import { checkLimits } from '../../services/constraints.ts';
import { hmac } from '../../services/signing.ts';
import { type FoundParameter, latestOf } from '../../services/ssm/model.ts';
import { invalid } from '../../services/ssm/rules.ts';
import type { Call } from '../call.ts';
import { action } from '../service-api.ts';
import { pageByKey } from '../wire/paging.ts';
import { filterParameters } from './filters.ts';
import { byName, checkNames, onParameter, onParameters } from './permissions.ts';

type Described = sdk.Parameter & sdk.ParameterHistory & sdk.ParameterMetadata;

/** Every field of a version. Each action's schema picks those that it has. */
function describe(found: FoundParameter, call: Call, decrypt?: boolean): Described {
  const concealed = found.type === 'SecureString' && !decrypt;
  return {
    Name: found.name,
    ARN: found.arn,
    Type: found.type,
    // Like KMS's ciphertext, this is of no use to a program that forgot to ask for decryption.
    Value: concealed
      ? hmac(hmac(call.services.context.secret, found.arn), found.value).toString('base64')
      : found.value,
    Version: found.version,
    Selector: found.selector,
    DataType: found.dataType,
    Tier: found.tier,
    KeyId: found.keyId,
    Description: found.description,
    AllowedPattern: found.allowedPattern,
    Labels: found.labels,
    Policies: [],
    LastModifiedDate: new Date(found.modifiedAt),
    LastModifiedUser: found.modifiedBy,
  };
}

function page(
  found: FoundParameter[],
  input: { MaxResults?: number; NextToken?: string; WithDecryption?: boolean },
  call: Call,
  max: number,
): { Parameters: Described[]; NextToken: string | undefined } {
  checkLimits('ValidationException', 'maxResults', input.MaxResults, { min: 1, max });
  const { items, token } = pageByKey(found, ({ name, version }) => `${name} ${String(version).padStart(12, '0')}`, {
    token: input.NextToken,
    size: input.MaxResults ?? max,
    invalidToken: 'InvalidNextToken',
  });
  return { Parameters: items.map((each) => describe(each, call, input.WithDecryption)), NextToken: token };
}

function getParameters({ Names, WithDecryption }: sdk.GetParametersRequest, call: Call): sdk.GetParametersResult {
  const results = checkNames(Names).map((name) => ({ name, found: call.services.ssm.find(call.region, name) }));
  return {
    Parameters: results.flatMap(({ found }) => (found ? [describe(found, call, WithDecryption)] : [])),
    InvalidParameters: results.filter(({ found }) => !found).map(({ name }) => name),
  };
}

function getParametersByPath(input: sdk.GetParametersByPathRequest, call: Call): sdk.GetParametersByPathResult {
  const { Path = '', Recursive, ParameterFilters = [] } = input;
  if (!Path.startsWith('/')) {
    throw invalid(
      'The parameter doesn\'t meet the parameter name requirements. The parameter name must begin with a forward slash "/".',
    );
  }
  if (Path.startsWith('/aws/service'))
    throw invalid("Stackyard answers AWS's public parameters by name, and cannot list them.");
  const filters = [...ParameterFilters, { Key: 'Path', Option: Recursive ? 'Recursive' : 'OneLevel', Values: [Path] }];
  const labels = ParameterFilters.find((filter) => filter.Key === 'Label')?.Values;
  const found = filterParameters(call.services.ssm.list(call.region), filters).map((parameter) => {
    const labelled = parameter.versions.findLast((version) => version.labels.some((label) => labels?.includes(label)));
    return { ...latestOf(parameter), ...labelled };
  });
  return page(found, input, call, 10);
}

function getParameterHistory(input: sdk.GetParameterHistoryRequest, call: Call): sdk.GetParameterHistoryResult {
  const { name, arn, versions } = call.services.ssm.getParameter(call.region, input.Name!);
  return page(
    versions.map((version) => ({ ...version, name, arn })),
    input,
    call,
    50,
  );
}

function describeParameters(input: sdk.DescribeParametersRequest, call: Call): sdk.DescribeParametersResult {
  if (input.Filters && input.ParameterFilters)
    throw invalid('You can use either Filters or ParameterFilters in a single request.');
  const filters =
    input.ParameterFilters ??
    input.Filters?.map((filter) => ({ ...filter, Option: filter.Key === 'Name' ? 'BeginsWith' : 'Equals' }));
  return page(filterParameters(call.services.ssm.list(call.region), filters ?? []).map(latestOf), input, call, 50);
}

export const readActions = [
  action(
    sdk.GetParameter$,
    (input: sdk.GetParameterRequest, call): sdk.GetParameterResult => ({
      Parameter: describe(call.services.ssm.get(call.region, input.Name!), call, input.WithDecryption),
    }),
    byName,
  ),
  action(sdk.GetParameters$, getParameters, onParameters),
  action(
    sdk.GetParametersByPath$,
    getParametersByPath,
    onParameter((input: sdk.GetParametersByPathRequest) => input.Path),
  ),
  action(sdk.GetParameterHistory$, getParameterHistory, byName),
  action(sdk.DescribeParameters$, describeParameters),
];
