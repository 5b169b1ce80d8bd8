// A group of 20, against the same image booted in 20 bare containers.
import { setTimeout } from 'node:timers/promises';
import { openBareContainers } from './support/bare-container.mjs';
import { IMAGE, POLL_MS, SIGNAL, withRouterUp } from './support/guest-stacks.mjs';
import { inTurns, timed } from './support/measure.mjs';
import { createStack } from './support/server.mjs';

const SIZE = 20;
const MOST_MIB = 60;
/** For cloud-init to end, which it does after the signal. */
const SETTLING_MS = 15_000;
const CFN_HUP = `mkdir -p /etc/cfn
printf '[main]\\nstack=\${AWS::StackId}\\nregion=\${AWS::Region}\\n' > /etc/cfn/cfn-hup.conf
printf '[hook]\\ntriggers=post.update\\npath=Resources.Launch.Metadata\\naction=true\\n' > /etc/cfn/hooks.conf
systemctl start cfn-hup`;
/** Proportional sizes, so that a page which all the guests share is counted once between them. */
const MEMORY = 'cat /proc/[0-9]*/smaps_rollup 2>/dev/null; true';

function group(script) {
  const UserData = { 'Fn::Base64': { 'Fn::Sub': `#!/bin/bash\n${script}\n` } };
  const Launch = { Type: 'AWS::AutoScaling::LaunchConfiguration', Properties: { ImageId: IMAGE, InstanceType: 't3.micro', UserData } };
  const Box = {
    Type: 'AWS::AutoScaling::AutoScalingGroup',
    Properties: { LaunchConfigurationName: { Ref: 'Launch' }, AvailabilityZones: { 'Fn::GetAZs': '' }, MinSize: SIZE, MaxSize: SIZE },
    CreationPolicy: { ResourceSignal: { Count: SIZE, Timeout: 'PT15M' } },
  };
  return JSON.stringify({ Resources: { Launch, Box } });
}

async function mibPerGuest(home) {
  await setTimeout(SETTLING_MS);
  const { instances } = JSON.parse(await home.cli('ls', '--json')).find(({ name }) => name === 'fleet');
  let kib = 0;
  for (const { id } of instances) {
    const rollups = await home.cli('exec', id, '--', 'sh', '-c', MEMORY);
    for (const [, size] of rollups.matchAll(/^Pss: +(\d+)/gm)) kib += Number(size);
  }
  return kib / 1024 / instances.length;
}

export default function benchFleet() {
  return withRouterUp(async ({ home, port }) => {
    async function deployed(script, measure) {
      const ms = await timed(() => createStack(port, 'fleet', group(script), POLL_MS * 5));
      const result = measure ? await measure(home) : ms;
      await home.cli('down', 'fleet');
      return result;
    }
    const bare = await openBareContainers(home.folder);
    try {
      const boot = await inTurns(3, { ours: () => deployed(SIGNAL), baseline: () => bare.run('', [], SIZE) });
      const memory = async (script) => ({ ours: await deployed(script, mibPerGuest), baseline: MOST_MIB, unit: 'MiB', target: 1 });
      return [
        { name: `A group of ${SIZE} that only signals, against ${SIZE} bare containers`, ...boot, unit: 'ms', target: 1.3 },
        { name: `Memory of one of its guests, against ${MOST_MIB} MiB`, ...(await memory(SIGNAL)) },
        { name: 'The same with cfn-hup running', ...(await memory(`${CFN_HUP}\n${SIGNAL}`)) },
      ];
    } finally {
      await bare.close();
    }
  });
}
