import { expect, onTestFinished, test, vi } from 'vitest';
import { engineEnvironment } from '../../src/aws/engine-environment.ts';
import { createServices } from '../../src/aws/services.ts';
import { createStack } from '../../src/engine/actions/create-stack.ts';
import { Clock } from '../../src/engine/clock.ts';
import { Engine } from '../../src/engine/engine.ts';
import { maskedOutputs } from '../../src/operations/stacks/masked-outputs.ts';
import { definitionOf } from '../engine/world.ts';
import { scratchContext } from '../support/context.ts';

const HOST = 'http://wordpress-1.us-east-1.elb.amazonaws.com';
const HERE = 'http://127.0.0.1:8080';

test('outputs are masked, and their links still open', async () => {
  const context = scratchContext();
  onTestFinished(() => context.dispose());
  const services = createServices(context, { compute: undefined, imageOverrides: new Map() });
  const engine = new Engine(engineEnvironment(services, undefined, new Clock(context.store), { boot: false }));
  const written = {
    Login: '${User}:${Token}',
    Blog: `${HOST}/wordpress`,
    Invite: `${HOST}/join/\${Token}/now`,
    Notebook: `${HOST}/lab?token=\${Token}`,
    Foreign: 'https://${Token}.example.com/',
  };
  const template = {
    Parameters: {
      User: { Type: 'String', NoEcho: true, Default: 'wordpress' },
      Token: { Type: 'String', NoEcho: true, Default: 'opensesame' },
    },
    Resources: { Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' } },
    Outputs: Object.fromEntries(Object.entries(written).map(([key, text]) => [key, { Value: { 'Fn::Sub': text } }])),
  };
  const request = { region: 'us-east-1', name: 'site', definition: definitionOf(template), onFailure: 'ROLLBACK' };
  const { id } = await createStack(engine, request);
  await vi.waitFor(() => expect(engine.stacks.get(id).status).toBe('CREATE_COMPLETE'), 60_000);

  const urls = {
    Blog: `${HERE}/wordpress`,
    Invite: `${HERE}/join/opensesame/now`,
    Notebook: `${HERE}/lab?token=opensesame`,
  };
  expect(maskedOutputs(engine, engine.stacks.get(id), urls)).toEqual({
    outputs: {
      Login: '****:****',
      Blog: `${HOST}/wordpress`,
      Invite: expect.stringMatching(/\.com\/join\/\*{4}\/now$/),
      Notebook: expect.stringMatching(/\.com\/lab\?token=\*{4}$/),
      Foreign: 'https://****.example.com/',
    },
    urls: { Blog: `${HERE}/wordpress`, Invite: `${HERE}/join/`, Notebook: `${HERE}/lab` },
  });
});
