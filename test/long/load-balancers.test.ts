import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { AuthorizeSecurityGroupIngressCommand, EC2Client } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { execIn } from '../../src/compute/docker/exec.ts';
import { site } from '../aws/load-balancing/site.ts';
import { fixed, onPath, rule } from '../aws/load-balancing/templates.ts';
import { killOnce } from '../support/engine.ts';
import { run, startStackyard } from '../support/stackyard.ts';

let yard;
let deployed;
let ids;
let elb;
let elbv2;

beforeAll(async () => {
  yard = await startStackyard('--time-scale', '100');
  deployed = await yard.up(yard.write('site.json', site()));
  expect(deployed.code, deployed.stderr).toBe(0);
  ids = deployed.outputs;
  elb = new ElasticLoadBalancing(yard.settings());
  elbv2 = new ElasticLoadBalancingV2(yard.settings());
});
afterAll(() => yard.dispose());

const eventually = (check) => vi.waitFor(check, { timeout: 120_000, interval: 100 });
const urlOf = (name, path = '/', port = 8000) => `http://${ids[`${name}Host`]}:${port}${path}`;
const get = (url, options = {}) => fetch(url, { redirect: 'manual', ...options });
const json = async (url, options) => (await get(url, options)).json();
const curl = (...args) => run('curl', ['-s', '--noproxy', '*', ...args]);
const inGuest = async (name, script) => (await yard.sh(`site/${name}`, script)).stdout;
const cookiesOf = (response) => ({
  cookie: response.headers
    .getSetCookie()
    .map((cookie) => cookie.split(';')[0])
    .join('; '),
});

/** Which servers answer a run of requests, each on a connection of its own. */
async function servers(url, headers = {}) {
  const names = new Set();
  for (let count = 0; count < 6; count++)
    names.add((await json(url, { headers: { ...headers, connection: 'close' } })).name);
  return [...names].map(String).sort().join(' ');
}

async function healthOf(group) {
  const { TargetHealthDescriptions } = await elbv2.describeTargetHealth({ TargetGroupArn: ids[group] });
  return TargetHealthDescriptions.map(({ TargetHealth: { State, Reason } }) => Reason ?? State);
}

async function classicHealth() {
  const { InstanceStates } = await elb.describeInstanceHealth({ LoadBalancerName: ids.Old });
  return InstanceStates.map(({ State }) => State);
}

describe('an application balancer', () => {
  test('serves from both targets as soon as up ends, and says who the client is', async () => {
    expect(await servers(deployed.urls.WebUrl)).toBe('one two');
    const options = {
      method: 'POST',
      body: 'é',
      headers: { 'x-forwarded-for': '192.0.2.1', 'x-forwarded-proto': 'https' },
    };
    expect(await json(urlOf('Web', '/a//b?c=%20'), options)).toMatchObject({
      path: '/a//b?c=%20',
      sent: 'é',
      headers: {
        host: `${ids.WebHost}:8000`,
        'x-forwarded-for': '192.0.2.1, 198.19.255.1',
        'x-forwarded-proto': 'http',
        'x-forwarded-port': '8000',
      },
    });
  });

  test.each([
    ['host and path', '/abc', ['-H', 'Host: WWW.example.org']],
    ['header', '/', ['-H', 'x-team: Blue']],
    ['query', '/?a=1&v=2', []],
    ['no', '/', ['-X', 'DELETE']],
    ['the host', '/who', []],
    ['header', '/?v=2', ['-H', 'x-team: blue']],
  ])('gives the fixed response %j by the first rule that matches', async (body, path, flags) => {
    expect((await curl(urlOf('Web', path), ...flags)).stdout).toBe(body);
  });

  test.each([
    ['/abc', ['-H', 'Host: example.org']],
    ['/ABC', ['-H', 'Host: www.example.org']],
    ['/?v=22', ['-H', 'x-team: red']],
    ['/', ['--http2', '-d', 'a body beside an upgrade']],
  ])('forwards %s with %j, which no rule matches', async (path, flags) => {
    expect(JSON.parse((await curl(urlOf('Web', path), ...flags)).stdout)).toMatchObject({ path });
  });

  test('redirects to HTTPS, which guests trust', async () => {
    const response = await get(urlOf('Web', '/old/page?q=1'));
    expect([response.status, response.headers.get('location')]).toEqual([
      301,
      `https://${ids.WebHost}:8443/old/page?q=1`,
    ]);
    for (const version of ['--http1.1', '--http2']) {
      const answer = JSON.parse(await inGuest('One', `curl -sL ${version} ${urlOf('Web', '/old/page')}`));
      expect(answer.headers).toMatchObject({ 'x-forwarded-proto': 'https', 'x-forwarded-port': '8443' });
    }
    expect(await inGuest('One', `curl -s ${urlOf('Web', '/who')}`)).toContain('"path": "/who"');
  });

  test("presents its certificate's domains, and no others", async () => {
    const status = (host) =>
      inGuest('One', `curl -so /dev/null --connect-to ::${ids.WebHost}: https://${host}:8443/; echo $?`);
    expect([await status('www.shop.test'), await status('www.other.test')].map(Number)).toEqual([0, 60]);
  });

  test('answers to its Route 53 aliases', async () => {
    expect(await inGuest('One', 'getent hosts www.site.test')).toContain(ids.WebHost);
    expect(await inGuest('One', 'curl -s https://www.site.test:8443/only-here')).toContain('/only-here');
    await eventually(async () => expect(await inGuest('One', 'curl -s api.site.test:8000')).toContain('"name": "two"'));
  });

  test('follows weights, and keeps a client with its target or group', async () => {
    expect(await servers(urlOf('Web', '/only-two'))).toBe('two');
    expect(await servers(urlOf('Web', '/sticky'))).toBe('one two');
    for (const path of ['/sticky', '/either']) {
      const first = await get(urlOf('Web', path));
      expect(await servers(urlOf('Web', path), cookiesOf(first))).toBe((await first.json()).name);
    }
  });

  test('carries a WebSocket', async () => {
    const socket = connect(8000, ids.WebHost);
    socket.write('GET / HTTP/1.1\r\nHost: web\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n');
    expect(String(await once(socket, 'data'))).toMatch(/^HTTP\/1.1 101/);
    socket.write('hello\n');
    expect(await text(socket)).toBe('HELLO\n');
  });

  test('answers 503 with no target and 502 for one that hangs up, and tries unhealthy ones if it has no other', async () => {
    expect((await get(urlOf('Web', '/empty'))).status).toBe(503);
    expect((await get(urlOf('Web', '/hang-up'))).status).toBe(502);
    await eventually(async () => expect(await healthOf('Mismatched')).toEqual(['Target.ResponseCodeMismatch']));
    expect((await get(urlOf('Web', '/mismatched'))).status).toBe(200);
  });

  test('that is internal has a name that guests resolve, and answers 504 for a target that is silent', async () => {
    expect(ids.InnerHost).toMatch(/^internal-site-Inner-\w+-\d+\.us-east-1\.elb\.amazonaws\.com$/);
    await eventually(async () => expect(await inGuest('One', `curl -s ${urlOf('Inner')}`)).toContain('"name": "two"'));
    expect(await inGuest('One', `curl -so /dev/null -w '%{http_code}' ${urlOf('Inner', '/held/ever')}`)).toBe('504');
  });
});

test('a network balancer carries TCP and UDP, to targets that admit its group', async () => {
  expect(await servers(urlOf('Net'))).toBe('one two');
  const script = `import socket; s = socket.socket(type=socket.SOCK_DGRAM); s.connect(("${ids.NetHost}", 8000)); s.settimeout(60); s.send(b"ping"); print(s.recv(9).decode())`;
  expect(await inGuest('Two', `python3 -c '${script}'`)).toBe('PING\n');
});

test('a network balancer takes an elastic address, leads to an application balancer, and sticks by source', async () => {
  expect(ids.FixedHost).toBe(ids.Address);
  expect((await get(urlOf('Fixed'))).headers.get('x-frame-options')).toBe('DENY');
  expect(await servers(urlOf('Fixed', '/', 8001))).toMatch(/^(one|two)$/);
});

test("a network balancer's healthy target is closed to a client that its own groups do not admit", async () => {
  expect(await healthOf('BareServers')).toEqual(['healthy', 'Target.NotInUse']);
  await expect(get(urlOf('Bare'))).rejects.toThrow();
  expect(deployed.warnings).toContainEqual(
    expect.stringMatching(/^Output BareUrl does not open: .* passes on each client's own address/),
  );
});

test('a classic balancer serves HTTP and TCP, and sticks by its own cookie or beside the application', async () => {
  expect(await servers(urlOf('Old'))).toBe('one two');
  expect((await json(urlOf('Old', '/', 8003))).headers).not.toHaveProperty('x-forwarded-for');
  expect(cookiesOf(await get(urlOf('Old', '/', 8002))).cookie).toBe('');
  for (const port of [8001, 8002]) {
    const first = await get(urlOf('Old', '/login', port));
    expect(await servers(urlOf('Old', '/', port), cookiesOf(first))).toBe((await first.json()).name);
  }
});

test('why names each failing health check, closed balancer and subnet with no route, and up warns of them', async () => {
  const { diagnosis } = JSON.parse((await yard.cli(['why', 'site', '--json'])).stdout);
  const said = Object.fromEntries(diagnosis.map(({ resource, cause, message }) => [resource, `${cause}: ${message}`]));
  expect(said).toEqual({
    Closed: expect.stringMatching(/^security-group: .*the VPC's default group/),
    Net: expect.stringMatching(/^no-route: Its subnet Hidden has no route/),
    Bare: expect.stringMatching(/^security-group: /),
    BareServers: expect.stringContaining('has no subnet in us-east-1b'),
    Mismatched: expect.stringMatching(
      /^health-check: .*GET \/missing on port 8080, fails on One .*answers 404, and only 200/,
    ),
    Muzzled: expect.stringContaining('Add an egress rule to Muzzle.'),
    Addresses: expect.stringContaining('the network ACL of Hidden drops the request on its way out'),
    Walled: expect.stringContaining('Add an ingress rule for Front to Behind.'),
  });
  const { line } = diagnosis.find(({ resource }) => resource === 'Mismatched');
  expect(readFileSync(join(yard.folder, 'site.json'), 'utf8').split('\n')[line - 1]).toContain('/missing');
  expect(deployed.warnings).toContainEqual(expect.stringMatching(/^Mismatched: The health check/));
});

test('a balancer in the default group is closed until a rule opens it', async () => {
  expect(deployed.urls).not.toHaveProperty('ClosedUrl');
  await expect(get(urlOf('Closed'))).rejects.toThrow();
  const warnings = deployed.warnings.filter((warning) => warning.includes('balancer Closed'));
  expect(warnings).toEqual([expect.stringMatching(/^Output ClosedUrl does not open/)]);
  const [, GroupId, CidrIp] = /--group-id (\S+) .* --cidr (\S+) /.exec(warnings[0]);
  const opening = new AuthorizeSecurityGroupIngressCommand({
    GroupId,
    CidrIp,
    IpProtocol: 'tcp',
    FromPort: 8000,
    ToPort: 8000,
  });
  await new EC2Client(yard.settings()).send(opening);
  expect(await (await get(urlOf('Closed'))).text()).toBe('opened');
});

test('a sick target leaves service and comes back, and a classic balancer with none serves nothing', async () => {
  const expectHealth = (group, instances) =>
    eventually(async () => expect([await healthOf('Servers'), await classicHealth()]).toEqual([group, instances]));
  const sick = 'Target.ResponseCodeMismatch';
  await inGuest('One', 'touch /tmp/sick');
  await expectHealth([sick, 'healthy'], ['OutOfService', 'InService']);
  expect([await servers(urlOf('Web')), await servers(urlOf('Old'))]).toEqual(['two', 'two']);
  await inGuest('Two', 'touch /tmp/sick');
  await expectHealth([sick, sick], ['OutOfService', 'OutOfService']);
  expect([await servers(urlOf('Web')), (await get(urlOf('Old'))).status]).toEqual(['one two', 503]);
  await Promise.all(['One', 'Two'].map((name) => inGuest(name, 'rm /tmp/sick')));
  await expectHealth(['healthy', 'healthy'], ['InService', 'InService']);
});

test('a deregistered target finishes what it has in hand, until its delay is over', async () => {
  const Targets = [{ Id: ids.Two }];
  const hold = async (gate, delay) => {
    const Attributes = [{ Key: 'deregistration_delay.timeout_seconds', Value: delay }];
    await elbv2.modifyTargetGroupAttributes({ TargetGroupArn: ids.Servers, Attributes });
    await elbv2.registerTargets({ TargetGroupArn: ids.Servers, Targets });
    const answer = curl(urlOf('Web', `/held/${gate}`));
    await inGuest('Two', `until [ -e /tmp/${gate}.reached ]; do sleep 0.05; done`);
    await elbv2.deregisterTargets({ TargetGroupArn: ids.Servers, Targets });
    return { answer };
  };
  await elbv2.deregisterTargets({ TargetGroupArn: ids.Servers, Targets: [{ Id: ids.One }] });
  await eventually(async () => expect(await healthOf('Servers')).toEqual(['healthy']));

  const finishing = await hold('soon', '3600');
  expect(await healthOf('Servers')).toEqual(['Target.DeregistrationInProgress']);
  expect((await get(urlOf('Web'))).status).toBe(503);
  await inGuest('Two', 'touch /tmp/soon');
  expect((await finishing.answer).stdout).toContain('"name": "two"');
  await eventually(async () => expect(await healthOf('Servers')).toEqual([]));

  const stuck = await hold('never', '10');
  expect((await stuck.answer).code).not.toBe(0);
  await elbv2.registerTargets({ TargetGroupArn: ids.Servers, Targets: [{ Id: ids.One }, ...Targets] });
});

test('an update drops no request', async () => {
  const statuses = new Set();
  const updated = site({ Added: rule('Http', 99, [onPath('/added')], fixed('added')) });
  updated.Resources.Servers.Properties.HealthCheckPath = '/';
  updated.Resources.Web.Properties.Subnets.push({ Ref: 'Hidden' });
  const progress = { done: false };
  const update = yard.up(yard.write('site.json', updated)).finally(() => (progress.done = true));
  while (!progress.done) {
    const response = await get(urlOf('Web'));
    statuses.add(response.status);
    await response.arrayBuffer();
  }
  expect(await update).toMatchObject({ code: 0, status: 'UPDATE_COMPLETE' });
  expect([...statuses]).toEqual([200]);
  expect(await (await get(urlOf('Web', '/added'))).text()).toBe('added');
});

test("balancers outlast a killed server, their own death and their router's, and down leaves no container", async () => {
  const engine = await connectRuntime({ runFolder: join(yard.folder, 'run'), log: () => {} });
  const routers = async () =>
    (await engine.docker.listContainers({ all: true })).filter(({ Names }) => Names[0].endsWith(ids.Vpc));
  const serving = () =>
    eventually(async () =>
      expect([await servers(urlOf('Old')), await healthOf('Servers')]).toEqual(['one two', ['healthy', 'healthy']]),
    );

  await inGuest(
    'One',
    `systemd-run sh -c 'until [ -e /tmp/stop ]; do curl -s ${urlOf('Web', '/added')} || echo failed; sleep 0.1; done > /tmp/seen'`,
  );
  await yard.killAndServe('--time-scale', '100');
  await serving();
  expect(await inGuest('One', 'touch /tmp/stop; cat /tmp/seen')).toMatch(/^(added)+$/);

  const router = engine.docker.getContainer((await routers())[0].Id);
  // The router's children are its balancers.
  const { Pid } = (await router.inspect()).State;
  expect(Pid).toBeGreaterThan(1);
  const children = `grep -lsP '^PPid:\\t${Pid}$' /proc/[0-9]*/status | cut -d/ -f3`;
  const killer = await execIn(engine, router.id, { command: ['sh', '-c', `kill -9 $(${children})`] });
  killer.stdout.resume();
  expect(await killer.exitCode, await text(killer.stderr)).toBe(0);
  await serving();

  await killOnce(router);
  await serving();

  const down = await yard.cli(['down', 'site']);
  expect(down.code, down.stderr).toBe(0);
  expect(await routers()).toEqual([]);
  await engine.close();
});
