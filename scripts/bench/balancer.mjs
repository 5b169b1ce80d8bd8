// Requests a second from the host to one web server, through an application load balancer and straight to it.
import { writeFileSync } from 'node:fs';
import { Agent, get } from 'node:http';
import { join } from 'node:path';
import { oneInstance, SIGNAL } from './support/guest-stacks.mjs';
import { inTurns, timed } from './support/measure.mjs';
import { scratchHome } from './support/server.mjs';

const [PORT, CONNECTIONS, ROUND_MS] = [8080, 32, 3000];
const SERVE = `systemd-run /opt/stackyard/bin/node -e "http.createServer((_, reply) => reply.end('hello')).listen(${PORT})"
until curl -s localhost:${PORT}; do sleep 0.1; done`;

function template() {
  const { Box } = JSON.parse(oneInstance(`${SERVE}\n${SIGNAL}`)).Resources;
  const groups = [{ 'Fn::GetAtt': ['Firewall', 'GroupId'] }];
  const ofBalancing = (type, Properties) => ({ Type: `AWS::ElasticLoadBalancingV2::${type}`, Properties });
  const web = { Protocol: 'HTTP', Port: PORT };
  const open = { IpProtocol: 'tcp', FromPort: PORT, ToPort: PORT, CidrIp: '0.0.0.0/0' };
  return {
    Parameters: { Vpc: { Type: 'AWS::EC2::VPC::Id' }, Subnets: { Type: 'List<AWS::EC2::Subnet::Id>' } },
    Resources: {
      Firewall: {
        Type: 'AWS::EC2::SecurityGroup',
        Properties: { GroupDescription: 'Web', SecurityGroupIngress: [open] },
      },
      Box: { ...Box, Properties: { ...Box.Properties, SecurityGroupIds: groups } },
      Balancer: ofBalancing('LoadBalancer', { Subnets: { Ref: 'Subnets' }, SecurityGroups: groups }),
      Targets: ofBalancing('TargetGroup', { ...web, VpcId: { Ref: 'Vpc' }, Targets: [{ Id: { Ref: 'Box' } }] }),
      Listener: ofBalancing('Listener', {
        ...web,
        LoadBalancerArn: { Ref: 'Balancer' },
        DefaultActions: [{ Type: 'forward', TargetGroupArn: { Ref: 'Targets' } }],
      }),
    },
    Outputs: {
      Balanced: { Value: { 'Fn::Sub': `http://\${Balancer.DNSName}:${PORT}/` } },
      Direct: { Value: { 'Fn::Sub': `http://\${Box.PublicIp}:${PORT}/` } },
    },
  };
}

async function requestsPerSecond(url) {
  const agent = new Agent({ keepAlive: true });
  const request = () =>
    new Promise((resolve, reject) => {
      get(url, { agent }, (response) => {
        if (response.statusCode === 200) response.resume().on('end', resolve);
        else reject(new Error(`${url} answered ${response.statusCode}.`));
      }).on('error', reject);
    });
  const end = Date.now() + ROUND_MS;
  let answered = 0;
  const client = async () => {
    for (; Date.now() < end; answered++) await request();
  };
  const ms = await timed(() => Promise.all(Array.from({ length: CONNECTIONS }, client)));
  agent.destroy();
  return (answered * 1000) / ms;
}

export default async function benchBalancer() {
  const home = scratchHome();
  const file = join(home.folder, 'balanced.json');
  writeFileSync(file, JSON.stringify(template()));
  try {
    const { urls } = JSON.parse(await home.cli('up', file, '--json'));
    const rates = await inTurns(3, {
      ours: () => requestsPerSecond(urls.Balanced),
      baseline: () => requestsPerSecond(urls.Direct),
    });
    return [{ name: 'Requests through a load balancer, beside a direct connection', ...rates, unit: 'a second' }];
  } finally {
    await home.cli('down', 'balanced');
    await home.dispose();
  }
}
