import { startServer } from 'stackyard';
import { afterAll, expect, test } from 'vitest';
import { engineHolds } from '../support/engine.ts';
import { lineOf } from '../support/examples.ts';
import { AWAITS_SIGNAL, BOX, oneInstance, STAND_IN } from '../support/guest-templates.ts';
import { withLibrary } from '../support/library.ts';
import { scratchStackyard } from '../support/stackyard.ts';

const BROKEN = `Resources:
  Box:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: '${STAND_IN}'
      UserData:
        Fn::Base64: |
          #!/bin/bash -e
          echo so far so good
          ls /nowhere
`;

const yard = scratchStackyard();
const starting = startServer();
afterAll(() => Promise.all([starting.then((server) => server.stop()), yard.dispose()]));

test.concurrent("a failed bootstrap's error names its line, and the guest can be examined", async () => {
  const file = yard.write('broken.yaml', BROKEN);
  const { message, failedStack } = await (await starting).deploy(file).catch((error) => error);
  expect(message).toContain(`broken.yaml:${lineOf(file, '/nowhere')}:`);
  expect(Object.values(await failedStack.logs('Box')).join()).toContain('so far so good');
  expect(await failedStack.exec('Box', 'echo a; echo b >&2; (exit 3); echo c')).toEqual({
    exitCode: 3,
    stdout: 'a\n',
    stderr: 'b\n',
  });
  expect(await failedStack.exec('Box', ['echo', '$HOME; *'])).toMatchObject({ stdout: '$HOME; *\n' });
});

test.concurrent('leniency fails a deployment, unless it is allowed', async () => {
  const template = oneInstance(
    `#!/bin/bash\ncfn-signal ${BOX} -u https://cloudformation.us-east-1.amazonaws.com\n`,
    AWAITS_SIGNAL,
  );
  const [server, file] = [await starting, yard.write('lenient.json', template)];
  await Promise.all([
    expect(server.deploy(file)).rejects.toThrow(/was lenient.*rejects -u/s),
    expect(server.deploy(file, { allowLeniency: true })).resolves.toMatchObject({ status: 'CREATE_COMPLETE' }),
  ]);
});

test.concurrent('a test process that is killed in the middle of a deployment leaves nothing', async () => {
  const file = yard.write('waiting.json', oneInstance('#!/bin/bash\nsleep 600\n', AWAITS_SIGNAL));
  const script = await withLibrary(
    yard,
    `const { DescribeInstancesCommand, EC2Client } = require('@aws-sdk/client-ec2');
    await server.deploy(${JSON.stringify(file)}, { onProgress: async (line) => {
      if (!line.includes('running user data')) return;
      const { Reservations } = await new EC2Client(server.clientConfig).send(new DescribeInstancesCommand({}));
      console.log(Reservations[0].Instances[0].InstanceId, Reservations[0].Instances[0].VpcId);
    } });`,
  );
  const held = async () => (await Promise.all(script.printed.split(' ').map((id) => engineHolds(yard, id)))).flat();
  expect(await held()).toEqual(['container', 'container']);
  script.kill();
  await script.clearedUp();
  expect(await held()).toEqual([]);
});
