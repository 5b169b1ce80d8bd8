import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { connectRuntime } from '../../../src/compute/docker/connect.ts';
import { until } from '../stacks.ts';
import { claimed } from './inventory.ts';
import { KillStory } from './story.ts';

/** A story in which instances boot. Between operations, the containers must be those that the stacks account for. */
export async function storyWithGuests(aws, seed) {
  const engine = await connectRuntime({ runFolder: join(aws.yard.folder, 'run'), log: () => {} });
  onTestFinished(() => engine.close());
  const firstSeen = new Map();

  async function inspect(stack) {
    const made = (await stack.rawEvents()).find(
      (event) => event.LogicalResourceId === 'Vpc' && event.PhysicalResourceId,
    );
    const filters = { label: [`stackyard.vpc=${made.PhysicalResourceId}`] };
    const instances = (await claimed(aws)).filter((each) => each.ResourceType === 'AWS::EC2::Instance');
    const ids = instances.map((each) => each.PhysicalResourceId);
    const wanted = new Set([...ids, ...(ids.length > 0 ? ['router'] : [])].map((id) => `${id} running`));
    await until(async () => {
      const containers = await engine.docker.listContainers({ all: true, filters });
      expect(
        new Set(containers.map(({ Labels, State }) => `${Labels['stackyard.instance'] ?? 'router'} ${State}`)),
      ).toEqual(wanted);
    });

    // The 22nd field is when the process started.
    const script =
      "cat /runs; cut -d' ' -f22 /proc/1/stat; curl -sm 60 http://169.254.169.254/latest/meta-data/instance-id";
    for (const id of ids) {
      const { stdout, stderr } = await aws.yard.sh(id, script);
      expect(stdout, stderr).toMatch(new RegExp(`^ran\\n\\d+\\n${id}$`));
      expect(stdout).toBe(firstSeen.get(id) ?? stdout);
      firstSeen.set(id, stdout);
    }
  }
  return new KillStory(aws, seed, { flags: [], pace: { deploy: 4000, remove: 1000 }, inspect });
}
