// Stacks with an inline provider, against the function's own image in a bare container.
import { join } from 'node:path';
import { POLL_MS } from './support/guest-stacks.mjs';
import { inTurns, timed } from './support/measure.mjs';
import { loadProduct } from './support/product.mjs';
import { createStack, scratchHome } from './support/server.mjs';

const PROVIDER = `import boto3, cfnresponse
def handler(event, context):
    cfnresponse.send(event, context, cfnresponse.SUCCESS, {})
`;

function withResources(count) {
  const trust = { Effect: 'Allow', Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' };
  const arnOf = (name) => ({ 'Fn::GetAtt': [name, 'Arn'] });
  const settings = { Runtime: 'python3.13', Handler: 'index.handler', Role: arnOf('Role'), Timeout: 60 };
  const resource = { Type: 'Custom::Thing', Properties: { ServiceToken: arnOf('Provider') } };
  return JSON.stringify({
    Resources: {
      Role: {
        Type: 'AWS::IAM::Role',
        Properties: {
          AssumeRolePolicyDocument: { Statement: [trust] },
          ManagedPolicyArns: ['arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole'],
        },
      },
      Provider: { Type: 'AWS::Lambda::Function', Properties: { ...settings, Code: { ZipFile: PROVIDER } } },
      ...Object.fromEntries(Array.from({ length: count }, (_, index) => [`Thing${index}`, resource])),
    },
  });
}

/** Times a container from its creation until Python has imported boto3 and ended. */
async function importBoto3({ docker }, Image) {
  let container;
  try {
    return await timed(async () => {
      container = await docker.createContainer({
        Image,
        Entrypoint: ['/var/lang/bin/python3', '-c', 'import boto3'],
        Env: ['PYTHONPATH=/var/runtime'],
        HostConfig: { NetworkMode: 'none' },
      });
      await container.start();
      if ((await container.wait()).StatusCode !== 0) throw new Error('The bare container could not import boto3.');
    });
  } finally {
    await container?.remove({ force: true });
  }
}

export default async function benchFunctions() {
  const product = await loadProduct();
  const home = scratchHome();
  const log = () => {};
  const runtime = await product.connectRuntime({ runFolder: join(home.folder, 'bare'), log });
  try {
    const options = { cacheFolder: new product.Home().cacheFolder, egress: 'packages', log };
    const images = new product.ContainerImages(runtime, options);
    const { reference } = await images.function({ language: 'python', version: '3.13' }, log);
    const port = await home.serve();
    async function deployed(count, isRouterUp = true) {
      // The functions' router runs for as long as any of them has a sandbox.
      if (isRouterUp) await createStack(port, 'other', withResources(1), POLL_MS);
      const ms = await timed(() => createStack(port, 'measured', withResources(count), POLL_MS));
      await home.cli('down', 'measured');
      if (isRouterUp) await home.cli('down', 'other');
      return ms;
    }
    const { one, ten, first, bare } = await inTurns(5, {
      one: () => deployed(1),
      ten: () => deployed(10),
      first: () => deployed(1, false),
      bare: () => importBoto3(runtime, reference),
    });
    const row = (name, ours, baseline, target) => ({ name, ours, baseline, target, unit: 'ms' });
    return [
      row('A stack of one provider, against a bare container that imports boto3', one, bare, 1.5),
      row("The same when it also starts the functions' router", first, bare, 1.5),
      row('Ten resources on one provider, against one', ten, one, 2),
    ];
  } finally {
    await home.dispose();
    await runtime.close();
  }
}
