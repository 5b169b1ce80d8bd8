import type { ApiError } from '../../lib/api-error.ts';
import type { JsonPath } from '../../lib/json.ts';
import { firstRefusal, indexOfRepeat, type RequestRule, refusal } from './rules.ts';

// These are the shapes of a CloudFront distribution, and the rules that it and its policies must keep in any account.

export interface ProtocolSettings {
  HTTPPort?: number;
  HTTPSPort?: number;
  OriginProtocolPolicy?: string;
}

export interface Origin {
  Id: string;
  DomainName: string;
  OriginPath?: string;
  OriginCustomHeaders?: { HeaderName: string; HeaderValue: string }[];
  CustomOriginConfig?: ProtocolSettings & { OriginReadTimeout?: number };
  VpcOriginConfig?: { VpcOriginId: string; OriginReadTimeout?: number };
  S3OriginConfig?: object;
}

export interface Behavior {
  PathPattern?: string;
  TargetOriginId: string;
  ViewerProtocolPolicy: string;
  AllowedMethods?: string[];
  CachePolicyId?: string;
  OriginRequestPolicyId?: string;
  ForwardedValues?: {
    QueryString: boolean;
    Headers?: string[];
    Cookies?: { Forward: string; WhitelistedNames?: string[] };
  };
  FunctionAssociations?: unknown[];
  LambdaFunctionAssociations?: unknown[];
  TrustedKeyGroups?: string[];
  TrustedSigners?: string[];
}

export interface DistributionConfig {
  Enabled: boolean;
  Comment?: string;
  Logging?: { Bucket?: string };
  Aliases?: string[];
  DefaultRootObject?: string;
  Origins?: Origin[];
  OriginGroups?: { Items?: { Id: string; Members: { Items: { OriginId: string }[] } }[] };
  DefaultCacheBehavior: Behavior;
  CacheBehaviors?: Behavior[];
  ViewerCertificate?: {
    AcmCertificateArn?: string;
    IamCertificateId?: string;
    CloudFrontDefaultCertificate?: boolean;
    SslSupportMethod?: string;
  };
}

const METHOD_SETS = ['GET,HEAD', 'GET,HEAD,OPTIONS', 'DELETE,GET,HEAD,OPTIONS,PATCH,POST,PUT'];
const RESERVED_HEADER =
  /^(cache-control|connection|content-length|cookie|host|if-(match|modified-since|none-match|range|unmodified-since)|max-forwards|pragma|proxy-(authenticate|authorization|connection)|range|request-range|te|trailer|transfer-encoding|upgrade|via|x-amz-.*|x-edge-.*|x-real-ip)$/i;

const NEVER_LISTED_HEADER = /^(authorization|accept-encoding|x-amz-content-sha256|x-edge-.*)$/i;
const MAX_COMMENT_LENGTH = 128;

/** Of an origin group, this gives the primary origin. */
export function originOf(
  { Origins = [], OriginGroups }: DistributionConfig,
  { TargetOriginId }: Behavior,
): Origin | undefined {
  const group = OriginGroups?.Items?.find(({ Id }) => Id === TargetOriginId);
  return Origins.find(({ Id }) => Id === (group?.Members.Items[0]?.OriginId ?? TargetOriginId));
}

export function placedBehaviors({
  CacheBehaviors = [],
  DefaultCacheBehavior,
}: DistributionConfig): [JsonPath, Behavior][] {
  const others = CacheBehaviors.map((each, index): [JsonPath, Behavior] => [['CacheBehaviors', index], each]);
  return [[['DefaultCacheBehavior'], DefaultCacheBehavior], ...others];
}

export function configRefusal(code: string, path: JsonPath, message: string, explanation?: string): ApiError {
  return refusal(code, ['DistributionConfig', ...path], message, explanation);
}

const invalid = (path: JsonPath, message: string, explanation?: string): ApiError =>
  configRefusal('InvalidArgument', path, message, explanation);

type Rule<Part> = (part: Part, at: JsonPath, config: DistributionConfig) => ReturnType<RequestRule<Part>>;

const ORIGIN_RULES: Rule<Origin>[] = [
  ({ DomainName }, at) =>
    !/^[^\s/:]+$/.test(DomainName) &&
    invalid(
      [...at, 'DomainName'],
      'The parameter origin name must be a domain name.',
      DomainName
        ? 'DomainName is a host name alone, without a scheme, port or path.'
        : 'DomainName is empty. So is a PublicDnsName without a public address, or in a VPC without EnableDnsHostnames.',
    ),
  ({ CustomOriginConfig, VpcOriginConfig, S3OriginConfig }, at) =>
    [CustomOriginConfig, VpcOriginConfig, S3OriginConfig].filter(Boolean).length !== 1 &&
    invalid(at, 'Exactly one of CustomOriginConfig, VpcOriginConfig and S3OriginConfig must be specified'),
  ({ OriginPath }, at) =>
    OriginPath &&
    !/^\/.*[^/]$/.test(OriginPath) &&
    invalid(
      [...at, 'OriginPath'],
      'The parameter OriginPath is not valid.',
      'OriginPath must begin with a slash, and not end with one.',
    ),
  ({ OriginCustomHeaders }, at) =>
    firstRefusal(
      OriginCustomHeaders,
      ({ HeaderName }) =>
        RESERVED_HEADER.test(HeaderName) &&
        invalid([...at, 'OriginCustomHeaders'], `The parameter HeaderName : ${HeaderName} is not allowed.`),
    ),
];

const BEHAVIOR_RULES: Rule<Behavior>[] = [
  (behavior, at, config) =>
    !originOf(config, behavior) &&
    configRefusal(
      'NoSuchOrigin',
      [...at, 'TargetOriginId'],
      'One or more of your origins or origin groups do not exist.',
      `TargetOriginId is ${behavior.TargetOriginId}, and the origins are ${config.Origins?.map(({ Id }) => Id).join(', ') || 'none'}.`,
    ),
  ({ AllowedMethods = ['GET', 'HEAD'] }, at) =>
    !METHOD_SETS.includes(String(AllowedMethods.toSorted())) &&
    invalid([...at, 'AllowedMethods'], `The parameter AllowedMethods must be one of [${METHOD_SETS.join('], [')}].`),
  ({ CachePolicyId, OriginRequestPolicyId, ForwardedValues }, at) =>
    !CachePolicyId &&
    (!ForwardedValues || OriginRequestPolicyId) &&
    invalid(
      at,
      ForwardedValues
        ? 'To attach an origin request policy to a cache behavior, you must also attach a cache policy.'
        : 'The parameter ForwardedValues is required.',
      'Give the behaviour a CachePolicyId.',
    ),
];

const CONFIG_RULES: RequestRule<DistributionConfig>[] = [
  ({ Origins = [] }) => {
    const repeat = indexOfRepeat(Origins.map(({ Id }) => Id));
    return repeat >= 0 && invalid(['Origins', repeat, 'Id'], 'The parameter Origins contains duplicate ids.');
  },
  ...ORIGIN_RULES.map(
    (rule) => (config: DistributionConfig) =>
      firstRefusal(config.Origins, (origin, index) => rule(origin, ['Origins', index], config)),
  ),
  ...BEHAVIOR_RULES.map(
    (rule) => (config: DistributionConfig) =>
      firstRefusal(placedBehaviors(config), ([at, behavior]) => rule(behavior, at, config)),
  ),
  ({ Comment = '' }) =>
    Comment.length > MAX_COMMENT_LENGTH &&
    invalid(
      ['Comment'],
      'The parameter Comment is too big.',
      `Comment holds at most ${MAX_COMMENT_LENGTH} characters.`,
    ),
  ({ Aliases }) =>
    firstRefusal(
      Aliases,
      (alias, index) =>
        /[A-Z\s/:]/.test(alias) &&
        invalid(
          ['Aliases', index],
          'The parameter CNAME contains one or more parameters that are not valid.',
          'An alias is a domain name in lower case.',
        ),
    ),
  ({ ViewerCertificate = {} }) =>
    Object.entries(ViewerCertificate).filter(([name, value]) => name.includes('Certificate') && value !== '').length >
      1 &&
    invalid(
      ['ViewerCertificate'],
      'Exactly one of [AcmCertificateArn, CloudFrontDefaultCertificate, IamCertificateId] needs to be specified',
      'ViewerCertificate names one certificate. Even a CloudFrontDefaultCertificate of false counts as one.',
    ),
  ({ ViewerCertificate: given = {} }) =>
    !given.SslSupportMethod &&
    (given.AcmCertificateArn || given.IamCertificateId) &&
    invalid(['ViewerCertificate'], 'A certificate of your own needs an SslSupportMethod, such as sni-only.'),
  ({ Aliases = [], ViewerCertificate: given = {} }) =>
    Aliases.length > 0 &&
    !given.AcmCertificateArn &&
    !given.IamCertificateId &&
    configRefusal(
      'InvalidViewerCertificate',
      ['Aliases'],
      'To add an alternate domain name (CNAME) to a CloudFront distribution, you must attach a trusted certificate that validates your authorization to use the domain name.',
      'Aliases need an AcmCertificateArn in ViewerCertificate.',
    ),
];

export const DISTRIBUTION_RULES = CONFIG_RULES.map(
  (rule): RequestRule<{ DistributionConfig?: DistributionConfig }> =>
    ({ DistributionConfig }) =>
      DistributionConfig && rule(DistributionConfig),
);

export const ORIGIN_REQUEST_POLICY_RULES: RequestRule<{
  OriginRequestPolicyConfig: { HeadersConfig: { HeaderBehavior: string; Headers?: string[] } };
}>[] = [
  ({ OriginRequestPolicyConfig: { HeadersConfig } }) =>
    HeadersConfig.HeaderBehavior === 'whitelist' &&
    firstRefusal(
      HeadersConfig.Headers,
      (name, index) =>
        NEVER_LISTED_HEADER.test(name) &&
        refusal(
          'InvalidArgument',
          ['OriginRequestPolicyConfig', 'HeadersConfig', 'Headers', index],
          `The parameter Headers contains ${name} that is not allowed.`,
          `An origin request policy cannot list ${name}. The managed policy AllViewer passes a viewer's own headers.`,
        ),
    ),
];
