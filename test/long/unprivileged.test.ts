import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { classic } from '../aws/load-balancing/templates.ts';
import { oneInstance, serving } from '../support/guest-templates.ts';
import { AS_NOBODY, engineForNobody } from '../support/nobody.ts';
import { run, scratchStackyard } from '../support/stackyard.ts';

/** Runs the command line as `nobody`. */
async function asNobody(yard) {
  const engine = await engineForNobody(yard.folder);

  // The checkout may be in a folder that only root can enter.
  const checkout = join(yard.folder, 'checkout');
  mkdirSync(checkout);
  const script = `mount --bind "$0" "$1" && cd "$1" && shift && exec ${AS_NOBODY.join(' ')} bin/stackyard "$@"`;
  const env = {
    ...yard.env,
    DOCKER_HOST: engine.address,
    HOME: yard.folder,
    STACKYARD_CACHE: join(yard.folder, 'cache'),
  };
  const cli = (args) => run('unshare', ['--mount', 'sh', '-c', script, installedPath(''), checkout, ...args], { env });
  return { cli, close: engine.close };
}

test('a user who is not root gets URLs that work, for an instance and for a load balancer', async () => {
  const yard = scratchStackyard();
  const user = process.getuid() === 0 ? await asNobody(yard) : { cli: yard.cli, close: async () => {} };
  onTestFinished(async () => {
    await user.cli(['down', 'site']);
    await user.cli(['stop']);
    await user.close();
    await yard.dispose();
  });

  const template = oneInstance(serving('forwarded', 80), { ports: [80] });
  template.Resources.Balancer = classic({
    Subnets: undefined,
    AvailabilityZones: { 'Fn::GetAZs': '' },
    Listeners: [{ Protocol: 'HTTP', LoadBalancerPort: '80', InstancePort: '80' }],
    Instances: [{ Ref: 'Box' }],
  });
  template.Outputs.Web = { Value: { 'Fn::Sub': 'http://${Balancer.DNSName}/' } };
  const file = yard.write('site.json', template);
  const { code, stdout, stderr } = await user.cli(['up', file]);
  expect(code, stderr).toBe(0);
  const lines = [...stdout.matchAll(/^(?:URL|Web) {2}http:\/\/127\.[\d.]+\/ {2}\(on this host: (\S+)\)$/gm)];
  expect(lines, stdout).toHaveLength(2);
  for (const [, forwarded] of lines) expect(await (await fetch(forwarded)).text()).toBe('forwarded\n');
});
