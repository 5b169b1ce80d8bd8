import { expect, onTestFinished, test } from 'vitest';
import { installedPath } from '../../src/protocol/installation.ts';
import { awsJson } from '../support/clients.ts';
import { startStackyard } from '../support/stackyard.ts';

test('one child template, used twice, boots two instances with tags of their own', async () => {
  const yard = await startStackyard();
  onTestFinished(() => yard.dispose());
  const deployed = await yard.up(installedPath('examples/shared-child/root.yaml'), '--name', 'shared-child');
  expect(deployed, deployed.stderr).toMatchObject({ code: 0, status: 'CREATE_COMPLETE' });

  const instances = await awsJson(yard, 'ec2', 'describe-instances', '--query', 'Reservations[].Instances[]');
  expect(instances).toHaveLength(2);
  for (const [id, Name, Team] of [
    [deployed.outputs.FrontendId, 'frontend', 'web'],
    [deployed.outputs.BackendId, 'backend', 'data'],
  ]) {
    const { State, Tags } = instances.find(({ InstanceId }) => InstanceId === id);
    expect(State.Name).toBe('running');
    expect(Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]))).toMatchObject({ Name, Team });
    expect((await yard.sh(id, 'cat /etc/motd')).stdout).toBe(`This is ${Name}, of the ${Team} team.\n`);
  }
});
