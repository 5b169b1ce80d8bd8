import * as sdk from '@aws-sdk/client-ssm';
import type { Call } from '../../../api/call.ts';
import { action } from '../../../api/service-api.ts';
import { type Page, type PageRequest, pageAfter, pageByKey } from '../../../api/wire/paging.ts';
import { hmac } from '../../../lib/hmac.ts';
import { checkLimits } from '../../common/constraints.ts';
import { rememberGuestSecret } from '../../common/guest-secrets.ts';
import { type FoundParameter, latestOf, type Parameter } from '../model.ts';
import { pathOf } from '../ssm.ts';
import { invalid } from '../validation.ts';
import { authorizeKey, byName, checkNames, onParameter, onParameters } from './authorization.ts';
import { filterParameters } from './filters.ts';

type Described = sdk.Parameter & sdk.ParameterHistory & sdk.ParameterMetadata;

/** Lists every field of a version. Each action's schema picks the fields that it has. */
function describe(found: FoundParameter, call: Call, decrypt?: boolean): Described {
  const concealed = found.type === 'SecureString' && !decrypt;
  if (found.type === 'SecureString' && decrypt) {
    authorizeKey(call, found, 'kms:Decrypt');
    rememberGuestSecret(call, found.value);
  }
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

interface PagedInput {
  MaxResults?: number;
  NextToken?: string;
}

export function pageRequest({ MaxResults, NextToken }: PagedInput, max: number): PageRequest {
  checkLimits('ValidationException', 'maxResults', MaxResults, { min: 1, max });
  return { token: NextToken, size: MaxResults ?? max, invalidToken: 'InvalidNextToken' };
}

function pageOfParameters(filters: sdk.ParameterStringFilter[], request: PageRequest, call: Call): Page<Parameter> {
  return pageAfter(
    (path) => filterParameters(call.services.ssm.after(call.region, path), filters),
    ({ name }) => pathOf(name),
    request,
  );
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
  const { items, token } = pageOfParameters(filters, pageRequest(input, 10), call);
  const Parameters = items.map((parameter) => {
    const labelled = parameter.versions.findLast((version) => version.labels.some((label) => labels?.includes(label)));
    return describe({ ...latestOf(parameter), ...labelled }, call, input.WithDecryption);
  });
  return { Parameters, NextToken: token };
}

function getParameterHistory(input: sdk.GetParameterHistoryRequest, call: Call): sdk.GetParameterHistoryResult {
  const { name, arn, versions } = call.services.ssm.getParameter(call.region, input.Name!);
  const { items, token } = pageByKey(
    versions,
    ({ version }) => String(version).padStart(12, '0'),
    pageRequest(input, 50),
  );
  const Parameters = items.map((version) => describe({ ...version, name, arn }, call, input.WithDecryption));
  return { Parameters, NextToken: token };
}

function describeParameters(input: sdk.DescribeParametersRequest, call: Call): sdk.DescribeParametersResult {
  if (input.Filters && input.ParameterFilters)
    throw invalid('You can use either Filters or ParameterFilters in a single request.');
  const filters =
    input.ParameterFilters ??
    input.Filters?.map((filter) => ({ ...filter, Option: filter.Key === 'Name' ? 'BeginsWith' : 'Equals' }));
  const { items, token } = pageOfParameters(filters ?? [], pageRequest(input, 50), call);
  return { Parameters: items.map((parameter) => describe(latestOf(parameter), call)), NextToken: token };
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
