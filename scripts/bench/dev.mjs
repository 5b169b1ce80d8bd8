// The edit loop: how soon a fault is explained, a save is served, and a warm stack is up.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { oneInstance, POLL_MS, SIGNAL, WORDPRESS, withRouterUp } from './support/guest-stacks.mjs';
import { inTurns, timed } from './support/measure.mjs';
import { inCheckout } from './support/server.mjs';

const BOOTSTRAP = `/opt/aws/bin/cfn-init -s \${AWS::StackName} -r Box\n${SIGNAL}`;
const withInit = (config) => oneInstance(BOOTSTRAP, { Metadata: { 'AWS::CloudFormation::Init': { config } } });

/** From a command's failure, by the clock that host and guest share, until `up` has printed the cause. */
async function timeToCause(home) {
  const file = join(home.folder, 'failing.json');
  writeFileSync(file, withInit({ commands: { fail: { command: 'date +at-%s%3N; false' } } }));
  const up = spawn(inCheckout('bin/stackyard'), ['up', file], { env: home.env });
  let printed = '';
  let printedAt;
  up.stderr.on('data', (chunk) => {
    printed += chunk;
    if (printed.includes('cfn-init failed at')) printedAt ??= Date.now();
  });
  await once(up, 'close');
  return printedAt - Number(/at-(\d+)/.exec(printed)[1]);
}

function apacheServing(content) {
  const template = JSON.parse(
    withInit({
      packages: { yum: { httpd: [] } },
      files: { '/var/www/html/index.html': { content } },
      services: { sysvinit: { httpd: { enabled: true, ensureRunning: true } } },
    }),
  );
  const SecurityGroupIngress = [{ IpProtocol: 'tcp', FromPort: 80, ToPort: 80, CidrIp: '0.0.0.0/0' }];
  template.Resources.Web = {
    Type: 'AWS::EC2::SecurityGroup',
    Properties: { GroupDescription: 'Web', SecurityGroupIngress },
  };
  template.Resources.Box.Properties.SecurityGroups = [{ Ref: 'Web' }];
  return JSON.stringify({ ...template, Outputs: { URL: { Value: { 'Fn::Sub': 'http://${Box.PublicDnsName}/' } } } });
}

/** From saving the template under `dev` until Apache serves the file's new content. */
async function timesToServe(home) {
  const file = join(home.folder, 'page.json');
  writeFileSync(file, apacheServing('first'));
  const dev = spawn(inCheckout('bin/stackyard'), ['dev', file, '--json'], {
    env: home.env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const closed = once(dev, 'close');
  const lines = createInterface({ input: dev.stdout })[Symbol.asyncIterator]();
  async function deployed() {
    const { urls, diagnosis } = JSON.parse((await lines.next()).value);
    if (diagnosis.length > 0) throw new Error(diagnosis[0].message);
    return urls.URL;
  }
  try {
    const url = await deployed();
    async function save(round) {
      const content = `round ${round}`;
      const served = timed(async () => {
        writeFileSync(file, apacheServing(content));
        while ((await (await fetch(url)).text()) !== content) await setTimeout(POLL_MS);
      });
      return (await Promise.all([served, deployed()]))[0];
    }
    return await inTurns(7, { ours: save });
  } finally {
    dev.kill('SIGINT');
    await closed;
  }
}

async function measure({ home }) {
  async function wordpressUp(...flags) {
    const ms = await timed(() => home.cli('up', WORDPRESS, ...flags));
    await home.cli('down', 'wordpress');
    return ms;
  }
  const cause = await inTurns(3, { ours: () => timeToCause(home) });
  const served = await timesToServe(home);
  // The round that warms up builds the warm image, and caches the packages.
  const warm = await inTurns(3, { ours: () => wordpressUp('--warm'), baseline: () => wordpressUp() });
  return [
    { name: 'Failing command to printed cause, against 2 s', ...cause, baseline: 2000, unit: 'ms', target: 1 },
    { name: 'Saved file to served content, against 2 s', ...served, baseline: 2000, unit: 'ms', target: 1 },
    { name: 'Warm WordPress, against the ordinary deployment', ...warm, unit: 'ms', target: 0.35 },
  ];
}

export default function benchDev() {
  return withRouterUp(measure, { mirrorsWordPress: true });
}
