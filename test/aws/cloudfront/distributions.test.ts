import { EC2 } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { useStacks } from '../../support/stacks.ts';
import { ALL_VIEWER, behavior, CLOUDFRONT_LIST, distribution, fromCloudFront, origin } from './templates.ts';

const aws = useStacks();

const behaving = (more) => distribution({ DefaultCacheBehavior: behavior(more) });
const from = (more) => distribution({ Origins: [origin(more)] });
const admitting = (...SecurityGroupIngress) => ({
  Type: 'AWS::EC2::SecurityGroup',
  Properties: { GroupDescription: 'Test', SecurityGroupIngress },
});

const CERTIFICATE = { Type: 'AWS::CertificateManager::Certificate', Properties: { DomainName: '*.example.com' } };
const named = (alias, more = {}) =>
  distribution({
    Aliases: [alias],
    ViewerCertificate: { AcmCertificateArn: { Ref: 'Certificate' }, SslSupportMethod: 'sni-only', ...more },
  });
const listing = (...Headers) => ({
  Type: 'AWS::CloudFront::OriginRequestPolicy',
  Properties: {
    OriginRequestPolicyConfig: {
      Name: 'some',
      HeadersConfig: { HeaderBehavior: 'whitelist', Headers },
      CookiesConfig: { CookieBehavior: 'none' },
      QueryStringsConfig: { QueryStringBehavior: 'none' },
    },
  },
});
const logging = distribution({ Logging: { Bucket: { 'Fn::GetAtt': 'Logs.DomainName' } } });
const OTHERS = { Address: { Type: 'AWS::EC2::EIP' }, Certificate: CERTIFICATE, Logs: { Type: 'AWS::S3::Bucket' } };

test.each([
  ["doesn't cover the alternate domain name", named('example.com')],
  ['CNAME contains one or more parameters', named('WWW.example.com')],
  ['needs an SslSupportMethod', named('www.example.com', { SslSupportMethod: undefined })],
  ['Exactly one of [AcmCertificateArn', named('www.example.com', { CloudFrontDefaultCertificate: false })],
  ['Headers contains Authorization', listing('Origin', 'Authorization')],
  ['does not enable ACL access', logging],
  ['origins or origin groups do not exist', behaving({ TargetOriginId: 'other' })],
  ['AllowedMethods', behaving({ AllowedMethods: ['GET', 'HEAD', 'POST'] })],
  ['ForwardedValues is required', behaving({ CachePolicyId: undefined })],
  ['cache policy does not exist', behaving({ CachePolicyId: ALL_VIEWER })],
  ['origin request policy does not exist', behaving({ OriginRequestPolicyId: 'AllViewer' })],
  ['must be a domain name', from({ DomainName: 'http://origin.example.com' })],
  ['cannot be an IP address', from({ DomainName: { Ref: 'Address' } })],
  ['HeaderName : Host is not allowed', from({ OriginCustomHeaders: [{ HeaderName: 'Host', HeaderValue: 'h' }] })],
  ['must attach a trusted certificate', distribution({ Aliases: ['www.example.com'] })],
  ["prefix list ID 'pl-4fa04526' does not exist", admitting(fromCloudFront(80, 'pl-4fa04526'))],
  ['maximum number of rules', admitting(fromCloudFront(80), fromCloudFront(443))],
])('what AWS refuses fails: %s', async (reason, Thing) => {
  const stack = aws.stack();
  expect(await stack.create({ Resources: { ...OTHERS, Thing } })).toBe('ROLLBACK_COMPLETE');
  expect(String(await stack.events())).toContain(reason);
});

test('an alias that its certificate covers is accepted once, and so is a log bucket with ACLs', async () => {
  const OwnershipControls = { Rules: [{ ObjectOwnership: 'BucketOwnerPreferred' }] };
  const Resources = { Certificate: CERTIFICATE, Edge: named('www.example.com') };
  const Logs = { ...OTHERS.Logs, Properties: { OwnershipControls } };
  expect(await aws.stack().create({ Resources: { ...Resources, Logs, Logged: logging } })).toBe('CREATE_COMPLETE');
  const second = aws.stack();
  expect(await second.create({ Resources })).toBe('ROLLBACK_COMPLETE');
  expect(String(await second.events())).toContain('already associated with a different resource');
});

test('`check` finds what CloudFront refuses, and says what has no effect here', async () => {
  const Edge = distribution({
    Origins: [
      origin({ DomainName: { 'Fn::GetAtt': 'Logs.DomainName' }, CustomOriginConfig: undefined, S3OriginConfig: {} }),
    ],
    DefaultCacheBehavior: behavior({ TargetOriginId: 'other', TrustedKeyGroups: ['k'], FunctionAssociations: [] }),
    CustomErrorResponses: [{ ErrorCode: 404 }],
  });
  const { code, stdout } = await aws.yard.cli([
    'check',
    aws.yard.write('checked.json', { Resources: { Logs: OTHERS.Logs, Edge } }),
  ]);
  expect([code, stdout]).toEqual([1, expect.stringContaining('TargetOriginId is other, and the origins are site.')]);
  expect(stdout.match(/(?<=note: )\w+ \w+/g)).toEqual([
    'A distribution',
    'Requests for',
    'TrustedKeyGroups is',
    'CustomErrorResponses is',
  ]);
});

test('a distribution says what it does not do', async () => {
  const FunctionAssociations = [
    { EventType: 'viewer-request', FunctionARN: 'arn:aws:cloudfront::123456789012:function/f' },
  ];
  const { warnings } = await aws.yard.up(
    aws.yard.write('edge.json', { Resources: { Edge: behaving({ FunctionAssociations }) } }),
  );
  for (const words of ['caches nothing', 'get a 502', '[edge-function]']) expect(String(warnings)).toContain(words);
});

test("EC2 lists CloudFront's prefix list under the id that templates have for it", async () => {
  const Filters = [{ Name: 'prefix-list-name', Values: ['com.amazonaws.global.cloudfront.origin-facing'] }];
  const { PrefixLists } = await new EC2(aws.yard.settings()).describeManagedPrefixLists({ Filters });
  expect(PrefixLists).toMatchObject([{ PrefixListId: CLOUDFRONT_LIST }]);
});
