import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { companyNetwork, PASSWORD, PROXY, PROXY_URL } from '../support/company/network.ts';
import { FILES, publishRepositories } from '../support/company/repositories.ts';
import { oneInstance, STAND_IN } from '../support/guest-templates.ts';
import { run, scratchStackyard, until } from '../support/stackyard.ts';

// Real Squid, which re-signs TLS, in front of a mock internet. The server runs on a machine with no other way out.

/** The part of the password that no encoding changes. */
const SECRET = PASSWORD.slice(5);
const ALLOWED = ['repo.corp.example', 'wiki.corp.internal', '10.98.0.0/16', '*.allowed.example'];
const ALLOW_FLAGS = ALLOWED.map((entry) => `--egress-allow=${entry}`);

/** Box is public. Inside leaves through a NAT instance, and only to port 443. */
const TEMPLATE = `
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Gateway: {Type: AWS::EC2::InternetGateway}
  Attachment: {Type: AWS::EC2::VPCGatewayAttachment, Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway}}
  Public: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.1.0/24, MapPublicIpOnLaunch: true}}
  Private: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.2.0/24}}
  PublicTable: {Type: AWS::EC2::RouteTable, Properties: {VpcId: !Ref Vpc}}
  PrivateTable: {Type: AWS::EC2::RouteTable, Properties: {VpcId: !Ref Vpc}}
  PublicUse: {Type: AWS::EC2::SubnetRouteTableAssociation, Properties: {SubnetId: !Ref Public, RouteTableId: !Ref PublicTable}}
  PrivateUse: {Type: AWS::EC2::SubnetRouteTableAssociation, Properties: {SubnetId: !Ref Private, RouteTableId: !Ref PrivateTable}}
  Out:
    Type: AWS::EC2::Route
    DependsOn: Attachment
    Properties: {RouteTableId: !Ref PublicTable, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway}
  ThroughNat:
    Type: AWS::EC2::Route
    Properties: {RouteTableId: !Ref PrivateTable, DestinationCidrBlock: 128.0.0.0/1, InstanceId: !Ref Box}
  Open:
    Type: AWS::EC2::SecurityGroup
    Properties: {GroupDescription: Open, VpcId: !Ref Vpc, SecurityGroupIngress: [{IpProtocol: -1, CidrIp: 10.0.0.0/16}]}
  Narrow:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Narrow
      VpcId: !Ref Vpc
      SecurityGroupEgress: [{IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0}]
  Box:
    Type: AWS::EC2::Instance
    Properties: {ImageId: ami-0123456789abcdef0, SubnetId: !Ref Public, SecurityGroupIds: [!Ref Open], SourceDestCheck: false}
  Inside:
    Type: AWS::EC2::Instance
    Properties: {ImageId: '${STAND_IN}', SubnetId: !Ref Private, SecurityGroupIds: [!Ref Narrow]}
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: 'sts:AssumeRole'}]}
  Fetcher:
    Type: AWS::Lambda::Function
    Properties:
      FunctionName: fetcher
      Runtime: python3.13
      Handler: index.handler
      Timeout: 60
      Role: !GetAtt Role.Arn
      Code:
        ZipFile: |
          import urllib.request
          def handler(event, context):
              return event and urllib.request.urlopen(event['url']).read().decode()
`;

const yard = scratchStackyard();
let company, source;

const there = (program, args, variables = {}) =>
  run(...company.command(program, ...args), {
    cwd: yard.folder,
    env: {
      ...yard.env,
      STACKYARD_EGRESS: '',
      STACKYARD_CACHE: join(yard.folder, 'cache'),
      ...company.variables,
      ...variables,
    },
  });
const cli = (args, variables) => there(installedPath('bin/stackyard'), args, variables);
const podman = async (...args) => (await run('podman', args)).stdout;

async function serveThere(flags, variables = {}) {
  await cli(['stop']);
  const served = await cli(['serve', '--detach', ...flags], variables);
  expect(served, served.stderr).toMatchObject({ code: 0 });
  return served.stderr;
}

/** Runs the commands in one visit, and gives what each printed, or else its status. */
async function outcomes(guest, commands) {
  const script = commands.map((command) => `(${command}) 2>/dev/null || echo -n "status $?"; echo -n '|'`).join('\n');
  const { stdout } = await cli(['exec', `site/${guest}`, '--', 'bash', '-c', script]);
  return Object.fromEntries(commands.map((command, index) => [command, stdout.split('|')[index]?.trim()]));
}

async function expectOutcomes(guest, expected) {
  expect(await outcomes(guest, Object.keys(expected))).toEqual(expected);
}

const BROKEN = expect.stringMatching(/^status (35|52|55|56)$/);
const [UNRESOLVED, REFUSED, DROPPED] = ['status 6', 'status 7', 'status 28'];

/** Deploys an instance for each command, and gives the diagnosis of each. */
async function diagnosed(name, commands) {
  const { Firewall, Box } = oneInstance('').Resources;
  const instances = commands.map((command, index) => {
    const UserData = { 'Fn::Base64': `#!/bin/bash -e\n${command}\n` };
    return [`Box${index}`, { ...Box, Properties: { ...Box.Properties, UserData } }];
  });
  const template = yard.write(`${name}.json`, { Resources: { Firewall, ...Object.fromEntries(instances) } });
  const { stdout } = await cli(['up', template, '--json']);
  const { diagnosis } = JSON.parse(stdout);
  return instances.map(([id]) => {
    const { cause, message } = diagnosis.find(({ resource }) => resource === id) ?? { message: stdout };
    return `${cause}: ${message}`;
  });
}
const blocked = (text) => expect.stringMatching(new RegExp(`^download-blocked: .*${text}`, 's'));

const invoke = (event) => [
  'lambda',
  'invoke',
  '--function-name=fetcher',
  `--payload=${btoa(JSON.stringify(event))}`,
  'result',
];

// First on this machine's network, where the images can be built.
beforeAll(async () => {
  await yard.serve();
  // A daemon would pull and build on this machine's network, and not on the company's.
  expect(readFileSync(join(yard.home, 'server.log'), 'utf8')).toContain('Started a Podman service');
  expect(await yard.up(yard.write('site.yaml', TEMPLATE))).toMatchObject({ code: 0 });
  expect(await yard.aws(...invoke({}))).toMatchObject({ code: 0 });
  source = new URL((await yard.sh('site/Box', 'head -n 1 /etc/stackyard/package-sources')).stdout.trim());
  await yard.cli(['stop']);
  company = await companyNetwork([source.hostname]);
  publishRepositories(company.folder);
});
afterAll(async () => {
  if (company) await cli(['stop']);
  company?.close();
  // The server that clears up is on this machine's network, and must admit nothing there.
  rmSync(join(yard.home, 'options.json'), { force: true });
  await yard.dispose();
});

describe('behind the proxy, with open egress', () => {
  beforeAll(async () => {
    expect(await serveThere(['--egress=open', ...ALLOW_FLAGS])).toContain(`proxy http://${PROXY} with a password`);
    await until(() => expectOutcomes('Box', { 'curl -m 20 www.example.org': 'www.example.org answers GET' }), 60_000);
  });

  test('a guest that knows nothing of it reaches the internet', async () => {
    const internet = readFileSync(join(company.folder, 'internet.pem')).toString('base64');
    await expectOutcomes('Box', {
      'curl https://www.example.org': 'www.example.org answers GET',
      'curl -d words https://www.example.org https://www.example.org': 'www.example.org answers POST words'.repeat(2),
      'wget -O- https://www.example.org': 'www.example.org answers GET',
      'curl https://www.example.org/large | wc -c': '20000000',
      'curl http://www.example.org/large | cmp - <(head -c 20000000 /dev/zero)': '',
      'echo words | curl -T - www.example.org:8080': 'www.example.org:8080 answers PUT words',
      'curl -i www.example.org/cookies | grep -ci ^set-cookie': '2',
      'curl 198.51.100.10': '198.51.100.10 answers GET',
      'cat </dev/tcp/www.example.org/2525': '220 greetings',
      // What the proxy does not re-sign reaches the guest as it is.
      'curl https://spliced.example.org': 'status 60',
      [`curl --cacert <(base64 -d <<<${internet}) https://spliced.example.org`]: 'spliced.example.org answers GET',
      [`curl ${source}pool/a.deb`]: `${source.host} answers GET`,
    });
  });

  test("the proxy's error pages are never taken for a download", async () => {
    await expectOutcomes('Box', {
      'curl https://denied.example.org': BROKEN,
      'curl http://denied.example.org': BROKEN,
      'curl http://mistyped.example.org': BROKEN,
    });
  });

  test('security groups, routes and NAT still decide', async () => {
    await expectOutcomes('Inside', {
      'curl https://www.example.org': 'www.example.org answers GET',
      'curl --connect-timeout 0.7 http://www.example.org': DROPPED,
      'curl --connect-timeout 0.7 https://10.98.0.7': DROPPED,
    });
  });

  test('a function reaches the internet', async () => {
    const args = ['--endpoint-url', yard.env.AWS_ENDPOINT_URL, ...invoke({ url: 'https://www.example.org' })];
    expect(await there('/usr/bin/aws', args, { NO_PROXY: '127.0.0.1' })).toMatchObject({ code: 0 });
    expect(readFileSync(join(yard.folder, 'result'), 'utf8')).toBe('"www.example.org answers GET"');
  });

  test('only the allowed private hosts are reached, and never a link-local one or this machine', async () => {
    const { port } = new URL(yard.env.AWS_ENDPOINT_URL);
    const viaPackages = (target) => `curl -f ${source}redirect-to/${target}/a.deb`;
    expect((await there('curl', ['-s', '--noproxy', '*', '169.254.7.7/alive'])).stdout).toBe('169.254.7.7 answers GET');
    await expectOutcomes('Box', {
      'curl repo.corp.example': 'repo.corp.example answers GET',
      'cat </dev/tcp/wiki.corp.internal/22': '220 greetings',
      'curl ranged.corp.example:8080': 'ranged.corp.example:8080 answers GET',
      'curl 10.98.0.7': '10.98.0.7 answers GET',
      [viaPackages('repo.corp.example')]: 'repo.corp.example answers GET',
      'curl vault.corp.example': UNRESOLVED,
      'curl 10.99.0.8': REFUSED,
      'curl 169.254.7.7': REFUSED,
      'curl sly.allowed.example': UNRESOLVED,
      [`curl self.allowed.example:${port}`]: UNRESOLVED,
      'curl -L www.example.org/redirect-to/169.254.7.7/': REFUSED,
      "curl -H 'Host: 169.254.7.7' www.example.org": 'www.example.org answers GET',
      "curl -f -H 'Host: sly.allowed.example' 198.19.255.2": 'status 22',
      [viaPackages('169.254.7.7')]: 'status 22',
      [viaPackages('sly.allowed.example')]: 'status 22',
      [`${viaPackages('[::ffff:169.254.7.7]')} -g`]: 'status 22',
    });
    expect(company.requests().match(/^(169\.254\.7\.7|10\.99\.0\.8) \S+/gm)).toEqual(['169.254.7.7 /alive']);
  });

  test('a failure names its cause', async () => {
    expect(
      await diagnosed('refusals', [
        'curl -sSO https://denied.example.org/app.zip',
        'ssh -o BatchMode=yes git@www.example.org',
        'wget -q http://vault.corp.example/app.zip',
        'curl -sS http://10.99.0.8/app.zip',
        'curl -s https://denied.example.org || true\ncp /absent /tmp',
      ]),
    ).toEqual([
      blocked(`The proxy http://${PROXY} refuses denied.example.org \\(403`),
      blocked('does not carry port 22 of www.example.org'),
      blocked('--egress-allow vault.corp.example'),
      blocked('--egress-allow 10.99.0.8'),
      expect.not.stringContaining('proxy'),
    ]);
  });

  test('a probe that finds a closed port open is a leniency', async () => {
    const probes = ['repo.corp.example/80', 'repo.corp.example/5432', '10.98.0.99/6379'];
    const script = `#!/bin/bash
      curl -s repo.corp.example:81
      cat </dev/tcp/repo.corp.example/3306
      ${probes.map((probe) => `: </dev/tcp/${probe}`).join(' && ')}`;
    const { stdout } = await cli(['up', yard.write('probes.json', oneInstance(script)), '--json']);
    expect(JSON.parse(stdout).warnings.filter((text) => text.endsWith('[port-probe]'))).toEqual([
      expect.stringMatching(/^Box: a probe found port 5432 of repo.corp.example open/),
      expect.stringMatching(/^Box: a probe found port 6379 of 10.98.0.99 open/),
    ]);
  });

  test('the password is in no container, file or request', async () => {
    const ids = (await podman('ps', '-q', '--filter', `name=${readFileSync(join(yard.home, 'server-id'), 'utf8')}`))
      .trim()
      .split('\n');
    expect(ids.length).toBeGreaterThan(3);
    expect(await podman('inspect', ...ids)).not.toContain(SECRET);
    expect(await run('grep', ['-rl', SECRET, yard.folder])).toMatchObject({ code: 1 });
    expect(company.requests()).not.toMatch(/proxy-authorization/);
  });
});

test('with egress packages, allowed hosts and package sources are all that a guest reaches', async () => {
  await serveThere(['--egress=packages', ...ALLOW_FLAGS]);
  const reach = () =>
    expectOutcomes('Box', {
      'curl -m 20 repo.corp.example': 'repo.corp.example answers GET',
      'curl -m 20 10.98.0.7': '10.98.0.7 answers GET',
      [`curl -m 20 ${source}pool/b.deb`]: `${source.host} answers GET`,
      'curl -m 20 www.example.org': UNRESOLVED,
      'curl -m 20 198.51.100.10': REFUSED,
    });
  await until(reach, 60_000);
});

test('test takes --egress-allow, and does not pass on the probe of a closed port', async () => {
  const script = '#!/bin/bash -e\ncurl -fsS 10.99.0.8\n: </dev/tcp/10.99.0.8/5432\n';
  const template = yard.write('gate.json', oneInstance(script));
  const { code, stdout } = await cli(['test', template, '--egress-allow=10.99.0.8', '--json']);
  expect(JSON.parse(stdout).cases[0]).toMatchObject({
    diagnosis: [],
    warnings: expect.arrayContaining([expect.stringMatching(/port 5432 of 10.99.0.8 .*\[port-probe]$/)]),
  });
  expect(code).toBe(1);
});

const MISTAKES = [
  [
    'a wrong password',
    { HTTPS_PROXY: `http://me:not-${SECRET}@${PROXY}` },
    'does not accept the user and password in HTTPS_PROXY',
  ],
  [
    'a proxy that is down',
    { HTTPS_PROXY: PROXY_URL.replace('3128', '3129') },
    ':3129 cannot be reached: connect ECONNREFUSED',
  ],
  [
    'an untrusted authority',
    { NODE_EXTRA_CA_CERTS: '' },
    'signed by "Stackyard of the company \\w+", which this host does not trust',
  ],
];

test.each(MISTAKES)('%s is the cause of a failed download', async (name, variables, cause) => {
  await serveThere(['--egress=open'], variables);
  const commands = [
    'curl -sSO https://www.example.org/app.zip',
    ...(variables.HTTPS_PROXY ? [`curl -fsSO ${source}pool/c.deb`] : []),
  ];
  expect(await diagnosed(name.replaceAll(' ', '-'), commands)).toEqual(commands.map(() => blocked(cause)));
});

test('doctor says which proxy is in use, and what is wrong with it', async () => {
  const { code, stdout } = await cli(['doctor'], { HTTPS_PROXY: '', http_proxy: PROXY, NO_PROXY: '.corp.example' });
  expect(stdout).toContain(`HTTP proxy: http://${PROXY}, except for .corp.example\n`);
  expect(stdout).toContain(`The running server's proxy is http://${PROXY} with a password.`);
  expect(stdout).toMatch(/FAIL .*asks for a user and password \(407\)\. Write http_proxy as/);
  expect(code).toBe(1);
});

describe('a build', () => {
  const program = join(yard.folder, 'dist/host/build.cjs');
  const cache = join(yard.folder, 'build-cache');
  const npm = {
    npm_config_registry: `https://${FILES}/npm/`,
    npm_config_cache: join(yard.folder, 'npm'),
    npm_config_userconfig: join(yard.folder, 'no-npmrc'),
    npm_config_globalconfig: '/dev/null',
    npm_config_fetch_retries: '0',
    npm_config_cafile: undefined,
    npm_config_update_notifier: 'false',
  };
  const build = async (args, variables = {}) =>
    (await there(process.execPath, [program, cache, ...args], { ...npm, ...variables })).stdout.trim();
  const install = (repository) => `
    rm -f /etc/apt/sources.list.d/*
    echo 'deb [trusted=yes] ${repository}/apt/ /' >/etc/apt/sources.list
    echo "through $https_proxy"
    apt-get -o Acquire::Retries=0 update
    apt-get -y install greeter
    cat npm/* >>/greeting`;

  beforeAll(async () => {
    mkdirSync(cache);
    await run('ln', ['-s', installedPath('images'), installedPath('node_modules'), yard.folder]);
    buildSync({
      entryPoints: [installedPath('test/support/company/build.ts')],
      outfile: program,
      bundle: true,
      platform: 'node',
      external: ['dockerode'],
      define: { 'import.meta.url': JSON.stringify(pathToFileURL(program)) },
    });
  });

  test('gets packages with apt and npm, and keeps neither the password nor the authority', async () => {
    const image = await build([install(`https://${FILES}`)]);
    expect(image).toMatch(/^localhost\/stackyard\/test:\w+$/);
    onTestFinished(() => podman('rmi', '--no-prune', image));
    const folder = (await podman('inspect', '--format={{.GraphDriver.Data.UpperDir}}', image)).trim();
    expect(readFileSync(join(folder, 'greeting'), 'utf8')).toBe('from apt\nfrom npm\n');
    expect(await podman('inspect', image)).not.toContain(SECRET);
    expect(await run('grep', ['-rl', SECRET, folder, cache])).toMatchObject({ code: 1 });
    expect(await run('grep', ['-rlE', 'BEGIN CERTIFICATE|host-trust', folder])).toMatchObject({ code: 1 });
  });

  test('gets packages with dnf, whose settings end as they began', async () => {
    const script = `mount -t tmpfs none /etc/dnf && echo '[main]' >/etc/dnf/dnf.conf &&
      mkdir host-trust && cp "$NODE_EXTRA_CA_CERTS" host-trust &&
      sh images/proxy/run.sh dnf -q --installroot="$PWD/root" --releasever=1 --repofrompath=mock,https://${FILES}/dnf makecache &&
      cat /etc/dnf/dnf.conf`;
    const result = await there('unshare', ['--mount', 'sh', '-c', script]);
    expect(result, result.stderr).toMatchObject({ code: 0, stdout: expect.stringMatching(/\[main\]\n$/) });
    expect(company.requests()).toContain('/files/dnf/repodata/repomd.xml');
  });

  test.each([
    ...MISTAKES.map(([name, variables, cause]) => [name, [install(`https://${FILES}/other`)], variables, cause]),
    ['a refused source', [install('http://denied.example.org')], {}, 'refuses denied.example.org \\(403'],
    ['a refused registry', ['', 'denied.example.org/app'], {}, 'refuses denied.example.org \\(403'],
  ])('names %s', async (_name, args, variables, cause) => {
    const message = await build(args, variables);
    expect(message).toMatch(new RegExp(cause));
    expect(message).not.toContain(SECRET);
  });

  test("pulls through the proxy, with the host's authorities", async () => {
    await build(['', 'www.example.org/app:1']);
    expect(company.requests()).toContain('/v2/app/manifests/1');
  });
});
