import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { request as secureRequest } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { checkHttp } from '../../src/cli/testing/check-http.ts';
import { ALL_VIEWER, behavior, distribution, fromCloudFront, origin } from '../aws/cloudfront/templates.ts';
import {
  balancer,
  forward,
  listener,
  network,
  ref,
  securityGroup,
  targetGroup,
} from '../aws/load-balancing/templates.ts';
import { STAND_IN } from '../support/guest-templates.ts';
import { startStackyard, until } from '../support/stackyard.ts';

const TARGET = readFileSync(new URL('../aws/load-balancing/target.py', import.meta.url), 'utf8');
const SCRIPT = `#!/bin/bash -e
cat > /srv/target.py <<'END'
${TARGET}END
systemd-run python3 /srv/target.py box
until curl -s localhost:8080; do sleep 0.1; done`;
const EVERY_METHOD = ['GET', 'HEAD', 'OPTIONS', 'PUT', 'PATCH', 'POST', 'DELETE'];

/** An instance that admits only CloudFront and an internal load balancer, which is a VPC origin. */
function site(admittedPort) {
  const card = { DeviceIndex: '0', SubnetId: ref('A'), AssociatePublicIpAddress: true, GroupSet: [ref('Behind')] };
  const OriginRequestPolicyConfig = {
    Name: 'some',
    HeadersConfig: { HeaderBehavior: 'whitelist', Headers: ['X-Mine', 'CloudFront-Forwarded-Proto'] },
    CookiesConfig: { CookieBehavior: 'whitelist', Cookies: ['b'] },
    QueryStringsConfig: { QueryStringBehavior: 'allExcept', QueryStrings: ['y'] },
  };
  const VpcOriginEndpointConfig = { Name: 'inner', Arn: ref('Inner'), OriginProtocolPolicy: 'match-viewer' };
  const AliasTarget = { DNSName: { 'Fn::GetAtt': 'Edge.DomainName' }, HostedZoneId: 'Z2FDTNDATAQYW2' };
  const Edge = distribution({
    Aliases: ['www.example.com'],
    ViewerCertificate: { AcmCertificateArn: ref('Certificate'), SslSupportMethod: 'sni-only' },
    DefaultRootObject: 'index.html',
    Origins: [
      origin({
        DomainName: { 'Fn::GetAtt': 'Box.PublicDnsName' },
        OriginCustomHeaders: [{ HeaderName: 'X-Origin', HeaderValue: 'ours' }],
      }),
      {
        Id: 'inner',
        DomainName: { 'Fn::GetAtt': 'Inner.DNSName' },
        OriginPath: '/v1',
        VpcOriginConfig: { VpcOriginId: ref('Way') },
      },
    ],
    CacheBehaviors: [
      behavior({ PathPattern: '/all/*', OriginRequestPolicyId: ALL_VIEWER, AllowedMethods: EVERY_METHOD }),
      behavior({
        PathPattern: 'some/*',
        OriginRequestPolicyId: ref('Some'),
        ViewerProtocolPolicy: 'redirect-to-https',
      }),
      behavior({ PathPattern: '/old/*', CachePolicyId: undefined, ForwardedValues: { QueryString: true } }),
      behavior({ PathPattern: '/inner', TargetOriginId: 'inner' }),
      behavior({ PathPattern: '/hosted', TargetOriginId: 'inner', OriginRequestPolicyId: ALL_VIEWER }),
    ],
  });
  return {
    Resources: {
      ...network(),
      Front: securityGroup({ ...fromCloudFront(80), ToPort: 443 }),
      Behind: securityGroup(fromCloudFront(admittedPort), { IpProtocol: '-1', SourceSecurityGroupId: ref('Front') }),
      Box: {
        Type: 'AWS::EC2::Instance',
        Properties: { ImageId: STAND_IN, NetworkInterfaces: [card], UserData: { 'Fn::Base64': SCRIPT } },
      },
      Inner: balancer({ Scheme: 'internal', SecurityGroups: [ref('Front')] }),
      Targets: targetGroup(['Box']),
      Listener: listener('Inner', 80, forward('Targets')),
      Certificate: { Type: 'AWS::CertificateManager::Certificate', Properties: { DomainName: 'www.example.com' } },
      Secure: listener('Inner', 443, forward('Targets'), {
        Protocol: 'HTTPS',
        Certificates: [{ CertificateArn: ref('Certificate') }],
      }),
      Way: { Type: 'AWS::CloudFront::VpcOrigin', Properties: { VpcOriginEndpointConfig } },
      Some: { Type: 'AWS::CloudFront::OriginRequestPolicy', Properties: { OriginRequestPolicyConfig } },
      Edge,
      Zone: { Type: 'AWS::Route53::HostedZone', Properties: { Name: 'example.com' } },
      Record: {
        Type: 'AWS::Route53::RecordSet',
        Properties: { HostedZoneId: ref('Zone'), Name: 'www.example.com', Type: 'A', AliasTarget },
      },
      Nameless: distribution({
        Origins: [
          { Id: 'site', DomainName: { 'Fn::GetAtt': 'Inner.DNSName' }, VpcOriginConfig: { VpcOriginId: ref('Way') } },
        ],
        DefaultCacheBehavior: behavior({ OriginRequestPolicyId: ALL_VIEWER }),
      }),
    },
    Outputs: {
      URL: { Value: { 'Fn::Sub': 'https://${Edge.DomainName}/' } },
      Alias: { Value: 'https://www.example.com/' },
      Nameless: { Value: { 'Fn::GetAtt': 'Nameless.DomainName' } },
      Direct: { Value: { 'Fn::Sub': 'http://${Box.PublicDnsName}:8080/' } },
    },
  };
}

let yard;
let outcome;
let host;
const deploy = (port) => yard.up(yard.write('site.json', site(port)));
beforeAll(async () => {
  yard = await startStackyard();
  outcome = await deploy(8080);
  expect(outcome, outcome.stderr).toMatchObject({ code: 0 });
  host = new URL(outcome.outputs.URL).host;
});
afterAll(() => yard.dispose());

async function ask(path, { secure = false, body = '', ...options } = {}) {
  const headers = { cookie: 'a=1; b=2', 'x-mine': 'm', 'x-other': 'o', authorization: 'key', 'user-agent': 'viewer' };
  const ca = readFileSync(join(yard.home, 'authority/certificate.pem'));
  const sent = (secure ? secureRequest : request)({ host, path, headers, ca, agent: false, ...options });
  const [reply] = await once(sent.end(body), 'response');
  const answer = await text(reply);
  return {
    status: reply.statusCode,
    location: reply.headers.location,
    ...(reply.statusCode === 200 ? JSON.parse(answer) : { answer }),
  };
}

test('the domain opens on the host and in a guest, and an origin that admits only CloudFront does not', async () => {
  expect(Object.keys(outcome.urls).sort()).toEqual(['Alias', 'URL']);
  expect(await ask('/', { secure: true })).toMatchObject({ name: 'box', path: '/index.html' });
  expect((await yard.sh('site/Box', `curl -sS ${outcome.outputs.URL}guest`)).stdout).toContain('"path": "/guest"');
  expect(JSON.parse((await yard.cli(['why', 'site', '--json'])).stdout).diagnosis).toEqual([]);
});

test("the origin gets what the behaviour's policies pass, and no more", async () => {
  const seen = async (path, options) => {
    const { path: got, headers } = await ask(`${path}?x=1&y=2`, options);
    const names = [
      'cookie',
      'x-mine',
      'x-other',
      'authorization',
      'user-agent',
      'cloudfront-forwarded-proto',
      'x-origin',
    ];
    return [got, headers.host === host, ...names.flatMap((name) => headers[name] ?? [])];
  };
  expect(await seen('/page')).toEqual(['/page', false, 'Amazon CloudFront', 'ours']);
  expect(await seen('/all/p')).toEqual(['/all/p?x=1&y=2', true, 'a=1; b=2', 'm', 'o', 'key', 'viewer', 'ours']);
  expect(await seen('/some/p', { secure: true })).toEqual([
    '/some/p?x=1',
    false,
    'b=2',
    'm',
    'Amazon CloudFront',
    'https',
    'ours',
  ]);
  expect(await seen('/old/p')).toEqual(['/old/p?x=1&y=2', false, 'm', 'o', 'Amazon CloudFront', 'ours']);
});

test('methods, protocols and hosts are held to the distribution', async () => {
  const body = 'x'.repeat(1_000_000);
  expect((await ask('/all/form', { method: 'POST', body })).sent).toBe(body);
  expect(await ask('/form', { method: 'POST' })).toMatchObject({ status: 403 });
  expect(await ask('/some/p?x=1')).toMatchObject({ status: 301, location: `https://${host}/some/p?x=1` });
  expect(await ask('/', { headers: { host: 'other.example.com' } })).toMatchObject({ status: 403 });
  expect(await ask('/', { headers: { 'content-length': 1 }, body: 'x' })).toMatchObject({ status: 403 });
  const offer = { connection: 'Upgrade', upgrade: 'h2c' };
  for (const secure of [false, true])
    expect((await ask('/all/form', { method: 'POST', headers: offer, body, secure })).sent === body).toBe(true);
  expect(await ask('/hang-up')).toMatchObject({ status: 502 });
});

test('an alias is served, and meets the HTTP checks of `test`', async () => {
  expect((await yard.sh('site/Box', 'curl -sS https://www.example.com/all/p')).stdout).toContain(
    '"host": "www.example.com"',
  );
  const check = (output, more) =>
    checkHttp(outcome, { output, status: 200, seconds: 60, expectations: [], ...more }, new AbortController().signal);
  expect([await check('URL'), await check('Alias'), await check('Direct', { closed: true })]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('a WebSocket is carried', async () => {
  const socket = connect(80, host);
  socket.write(`GET /all/socket HTTP/1.1\r\nHost: ${host}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n`);
  expect(String(await once(socket, 'data'))).toMatch(/^HTTP\/1.1 101/);
  socket.write('hello\n');
  expect(await text(socket)).toBe('HELLO\n');
});

test('a VPC origin is reached, also after the server is killed', async () => {
  await yard.killAndServe();
  await until(async () => expect(await ask('/inner')).toMatchObject({ name: 'box', path: '/v1/inner' }));
  expect(await ask('/hosted', { secure: true })).toMatchObject({ headers: { 'x-forwarded-proto': 'https' } });
  const uncertified = { status: 502, answer: expect.stringContaining('pass the Host header of an alias') };
  expect(await ask('/inner', { secure: true })).toMatchObject(uncertified);
  expect(await ask('/', { secure: true, host: outcome.outputs.Nameless })).toMatchObject(uncertified);
});

test('`up`, `why` and the answer name the security group that drops CloudFront', async () => {
  const message = 'The instance Box is in the security group Behind, where no rule admits CloudFront to port 8080.';
  expect(String((await deploy(80)).warnings)).toContain(message);
  expect(await ask('/')).toMatchObject({ status: 504, answer: expect.stringContaining(message) });
  expect(JSON.parse((await yard.cli(['why', 'site', '--json'])).stdout).diagnosis).toMatchObject([
    { resource: 'Edge', cause: 'security-group', excerpt: { text: expect.stringContaining('"Behind"') } },
  ]);
  expect(await yard.cli(['down', 'site'])).toMatchObject({ code: 0 });
  await expect(ask('/')).rejects.toThrow('ECONNREFUSED');
});
