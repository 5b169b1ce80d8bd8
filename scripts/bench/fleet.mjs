// A group of 20, against the same image booted in 20 bare containers.
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { openBareContainers } from './support/bare-container.mjs';
import { CFN_HUP, IMAGE, POLL_MS, SIGNAL, withRouterUp } from './support/guest-stacks.mjs';
import { inTurns, scaled, timed } from './support/measure.mjs';
import { createStack } from './support/server.mjs';

const SIZE = scaled(20);
const MOST_MIB = 60;
/** For cloud-init to end, which it does after the signal, and for the kernel to free what an earlier run held. */
const SETTLING_MS = scaled(10_000);

function group(script) {
  const UserData = { 'Fn::Base64': { 'Fn::Sub': `#!/bin/bash\n${script}\n` } };
  const Launch = {
    Type: 'AWS::AutoScaling::LaunchConfiguration',
    Properties: { ImageId: IMAGE, InstanceType: 't3.micro', UserData },
  };
  const Box = {
    Type: 'AWS::AutoScaling::AutoScalingGroup',
    Properties: {
      LaunchConfigurationName: { Ref: 'Launch' },
      AvailabilityZones: { 'Fn::GetAZs': '' },
      MinSize: SIZE,
      MaxSize: SIZE,
    },
    CreationPolicy: { ResourceSignal: { Count: SIZE, Timeout: 'PT15M' } },
  };
  return JSON.stringify({ Resources: { Launch, Box } });
}

/** All but the cache of files, which guests share. */
function mibInUse() {
  const lines = readFileSync('/proc/meminfo', 'utf8').matchAll(
    /^(?:AnonPages|Shmem|Slab|KernelStack|PageTables|Percpu): +(\d+)/gm,
  );
  return [...lines].reduce((sum, [, kib]) => sum + kib / 1024, 0);
}

export default function benchFleet() {
  return withRouterUp(async ({ home, port }) => {
    const create = (script) => createStack(port, 'fleet', group(script), POLL_MS * 5);
    const timeToComplete = () => timed(() => create(SIGNAL)).finally(() => home.cli('down', 'fleet'));

    /** By the whole host's memory, so that the kernel's share and the engine's count too. */
    async function memory(script) {
      await setTimeout(SETTLING_MS);
      const before = mibInUse();
      await create(script);
      await setTimeout(SETTLING_MS);
      const ours = (mibInUse() - before) / SIZE;
      await home.cli('down', 'fleet');
      return { ours, baseline: MOST_MIB, unit: 'MiB', target: 1 };
    }

    const bare = await openBareContainers(home.folder);
    try {
      // The idle guest has warmed the server and the image up.
      const boot = await inTurns(
        3,
        { ours: timeToComplete, baseline: () => bare.run('', [], SIZE) },
        { warmUp: false },
      );
      return [
        {
          name: `A group of ${SIZE} that only signals, against ${SIZE} bare containers`,
          ...boot,
          unit: 'ms',
          target: 1.3,
        },
        { name: `Memory of one of its guests, against ${MOST_MIB} MiB`, ...(await memory(SIGNAL)) },
        { name: 'The same with cfn-hup running', ...(await memory(`${CFN_HUP}\n${SIGNAL}`)) },
      ];
    } finally {
      await bare.close();
    }
  });
}
