import { expect, onTestFinished, test, vi } from 'vitest';
import { engineEnvironment } from '../../src/aws/engine-environment.ts';
import { createServices } from '../../src/aws/services.ts';
import { createStack } from '../../src/engine/actions/create-stack.ts';
import { deleteStack } from '../../src/engine/actions/delete-stack.ts';
import { Clock } from '../../src/engine/clock.ts';
import { Engine } from '../../src/engine/engine.ts';
import { sweepOldRecords } from '../../src/operations/cleanup/old-records.ts';
import { scratchContext } from '../support/context.ts';
import { oneGroup } from '../support/group-templates.ts';
import { definitionOf } from './world.ts';

const instance = (DeletionPolicy) => ({
  Resources: { Box: { Type: 'AWS::EC2::Instance', DeletionPolicy, Properties: { ImageId: 'ami-12345678' } } },
});

test('a deleted stack is remembered for as long as it has left an instance, or a group that may launch one', async () => {
  const context = scratchContext();
  const services = createServices(context, { compute: undefined, imageOverrides: new Map() });
  const engine = new Engine(engineEnvironment(services, undefined, new Clock(context.store), { boot: false }));
  services.autoScaling.reconciler.start();
  onTestFinished(async () => {
    vi.useRealTimers();
    services.autoScaling.close();
    services.ec2.close();
    await context.dispose();
  });
  const templates = {
    gone: instance('Delete'),
    instance: instance('Retain'),
    group: oneGroup('true', { properties: { MinSize: 0 }, DeletionPolicy: 'Retain' }),
  };
  for (const [name, template] of Object.entries(templates)) {
    const request = { region: 'us-east-1', name, definition: definitionOf(template), onFailure: 'ROLLBACK' };
    const { id } = await createStack(engine, request);
    const reaches = (status) => vi.waitFor(() => expect(engine.stacks.get(id).status).toBe(status), 60_000);
    await reaches('CREATE_COMPLETE');
    deleteStack(engine, engine.stacks.get(id), {});
    await reaches('DELETE_COMPLETE');
  }

  vi.setSystemTime(Date.now() + 100 * 24 * 3600 * 1000);
  await vi.waitFor(() => {
    sweepOldRecords({ engine, services })();
    expect([...engine.stacks.history()].map(({ name }) => name)).toEqual(['instance', 'group']);
  }, 60_000);
});
