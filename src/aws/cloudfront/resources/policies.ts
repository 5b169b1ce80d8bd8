import { randomUUID } from 'node:crypto';
import type { Attributes, Resource } from '../../../engine/contract.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { ORIGIN_REQUEST_POLICY_RULES } from '../../../schemas/requests/distributions.ts';
import { enforce } from '../../../schemas/requests/rules.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Services } from '../../services.ts';
import { behaviorsOf } from '../behaviors.ts';
import type { Forwarding, Policy, PolicyKind, Selection } from '../model.ts';

// Cache policies and origin request policies say in the same words what they pass to the origin.

interface Passed {
  HeadersConfig: { HeaderBehavior: string; Headers?: string[] };
  CookiesConfig: { CookieBehavior: string; Cookies?: string[] };
  QueryStringsConfig: { QueryStringBehavior: string; QueryStrings?: string[] };
}

interface CachePolicyConfig {
  Name: string;
  MaxTTL: number;
  ParametersInCacheKeyAndForwardedToOrigin: Passed & {
    EnableAcceptEncodingGzip: boolean;
    EnableAcceptEncodingBrotli?: boolean;
  };
}

const CODES = { cache: 'CachePolicy', 'origin-request': 'OriginRequestPolicy' };

function selectionOf(behavior: string, names: string[] = []): Selection | undefined {
  if (behavior === 'none') return undefined;
  return behavior === 'whitelist' ? { names } : { names: behavior === 'allExcept' ? names : [], except: true };
}

function forwardingFrom({ HeadersConfig, CookiesConfig, QueryStringsConfig }: Passed): Forwarding {
  const { HeaderBehavior, Headers } = HeadersConfig;
  return {
    headers: selectionOf(HeaderBehavior, Headers),
    added: HeaderBehavior === 'allViewerAndWhitelistCloudFront' ? Headers : undefined,
    cookies: selectionOf(CookiesConfig.CookieBehavior, CookiesConfig.Cookies),
    queries: selectionOf(QueryStringsConfig.QueryStringBehavior, QueryStringsConfig.QueryStrings),
  };
}

function policyHandler<Properties>(
  kind: PolicyKind,
  read: (properties: Properties) => Omit<Policy, 'id' | 'kind'>,
): Handler<Properties> {
  function put(resource: Resource<Properties>, { cloudFront: { policies } }: Services): Attributes {
    const policy = { ...read(resource.properties), kind, id: resource.physicalId ?? randomUUID() };
    if (policies.all().some((each) => each.id !== policy.id && each.kind === kind && each.name === policy.name)) {
      const message = `Another ${kind.replace('-', ' ')} policy with the same name already exists within the aws account.`;
      throw new ApiError(`${CODES[kind]}AlreadyExists`, message, { status: 409 });
    }
    policies.put('', resource.identify(policy.id), policy);
    return { Id: policy.id, LastModifiedTime: new Date().toISOString() };
  }
  return {
    create: put,
    update: put,
    delete({ physicalId }, { cloudFront }) {
      const behaviors = cloudFront.distributions.all().flatMap(({ config }) => behaviorsOf(config));
      if (behaviors.some((each) => each.CachePolicyId === physicalId || each.OriginRequestPolicyId === physicalId)) {
        const message = `The specified ${kind.replace('-', ' ')} policy is currently associated with one or more cache behaviors.`;
        throw new ApiError(`${CODES[kind]}InUse`, message, { status: 409 });
      }
      cloudFront.policies.delete('', physicalId);
    },
  };
}

export const cachePolicy = policyHandler<{ CachePolicyConfig: CachePolicyConfig }>('cache', ({ CachePolicyConfig }) => {
  const { Name: name, MaxTTL, ParametersInCacheKeyAndForwardedToOrigin: passed } = CachePolicyConfig;
  const forwarding = forwardingFrom(passed);
  const { EnableAcceptEncodingBrotli: br, EnableAcceptEncodingGzip: gzip } = passed;
  const { headers: HeaderBehavior, cookies: CookieBehavior, queries: QueryStringBehavior } = forwarding;
  const keyed = {
    HeaderBehavior,
    CookieBehavior,
    QueryStringBehavior,
    EnableAcceptEncodingGzip: gzip,
    EnableAcceptEncodingBrotli: br,
  };
  const [member] = Object.entries(keyed).find(([, value]) => value) ?? [];
  if (MaxTTL === 0 && member) {
    throw new ApiError('InvalidArgument', `The parameter ${member} is invalid for policy with caching disabled.`, {
      explanation: `With a MaxTTL of 0 there is no cache key for ${member} to be in. Pass values with an origin request policy.`,
      member: ['CachePolicyConfig', 'ParametersInCacheKeyAndForwardedToOrigin'],
    });
  }
  return { name, ...forwarding, encodings: [...(br ? ['br'] : []), ...(gzip ? ['gzip'] : [])] };
});

export const originRequestPolicy = policyHandler<{ OriginRequestPolicyConfig: Passed & { Name: string } }>(
  'origin-request',
  (properties) => {
    enforce(ORIGIN_REQUEST_POLICY_RULES, properties);
    const { OriginRequestPolicyConfig: config } = properties;
    return { name: config.Name, ...forwardingFrom(config) };
  },
);
