import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { functionRole, inlineFunction, zipOf } from '../support/functions.ts';
import { startStackyard, until } from '../support/stackyard.ts';

// Python and Node.js functions in real containers. Two of them run the code that their event holds, so that many
// assertions share a sandbox.

const PYTHON = `import boto3, cfnresponse, json, os, subprocess, time, urllib.request
def handler(event, context):
    scope = dict(globals(), context=context)
    exec(event["code"], scope)
    return scope.get("result")
def broken():
    raise KeyError("no such thing")
`;
const NODE = `const response = require('cfn-response');
exports.handler = (event, context, callback) => eval(event.code);
`;

let yard;
let lambda;
let ssm;
let outputs;

beforeAll(async () => {
  yard = await startStackyard();
  [lambda, ssm] = [new Lambda(yard.settings()), new SSM(yard.settings())];
  const s3 = new S3(yard.settings({ forcePathStyle: true }));
  await s3.createBucket({ Bucket: 'code' });
  const upload = (Key, files) => s3.putObject({ Bucket: 'code', Key, Body: zipOf(files) });
  await upload('layer.zip', {
    'python/shared.py': 'WORD = "from a layer"',
    'bin/greet': ['#!/var/lang/bin/python\nprint("hello")', 0o100755],
    'bin/hail': ['greet', 0o120777],
    'nodejs/node_modules/shared/index.js': 'exports.word = "from a layer";',
  });
  await upload('module.zip', {
    'src/app.mjs': `import { word } from 'shared';
      import { STS } from '@aws-sdk/client-sts';
      const { Arn } = await new STS().getCallerIdentity();
      export const main = async () => ({ word, Arn });`,
  });
  await ssm.putParameter({ Name: 'password', Type: 'SecureString', Value: 'fetched-Okapi-77' });
  const Layers = [{ Ref: 'Layer' }];
  const Environment = { Variables: { TOKEN: { Ref: 'Token' } } };
  const template = {
    Parameters: { Token: { Type: 'String', NoEcho: true, Default: 'given-Zebra-33' } },
    Resources: {
      Role: functionRole(['ssm:GetParameter', 'ssm:PutParameter', 'lambda:InvokeFunction', 's3:GetObject']),
      Layer: { Type: 'AWS::Lambda::LayerVersion', Properties: { Content: { S3Bucket: 'code', S3Key: 'layer.zip' } } },
      Python: inlineFunction('python3.12', PYTHON, { FunctionName: 'python', Layers, Environment }),
      Node: inlineFunction('nodejs22.x', NODE, { FunctionName: 'node' }),
      Module: inlineFunction('nodejs22.x', '', {
        FunctionName: 'module',
        Handler: 'src/app.main',
        Code: { S3Bucket: 'code', S3Key: 'module.zip' },
        Layers,
      }),
    },
    Outputs: { Role: { Value: { Ref: 'Role' } } },
  };
  const result = await yard.up(yard.write('app.json', template));
  expect(result.code, result.stderr).toBe(0);
  outputs = result.outputs;
});
afterAll(() => yard.dispose());

async function invoke(FunctionName, code) {
  const reply = await lambda.invoke({ FunctionName, LogType: 'Tail', Payload: JSON.stringify({ code }) });
  const log = Buffer.from(reply.LogResult, 'base64').toString();
  return { result: JSON.parse(reply.Payload.transformToString()), failed: reply.FunctionError, log };
}
const python = async (code) => (await invoke('python', code)).result;
const node = async (code) => (await invoke('node', code)).result;

test("a function calls AWS's hosts as its role, and under its policies", async () => {
  const [arn, fromNode] = await Promise.all([
    python('result = boto3.client("sts").get_caller_identity()["Arn"]'),
    node('new (require("@aws-sdk/client-sts").STS)().getCallerIdentity().then((each) => each.Arn)'),
  ]);
  expect(arn).toBe(`arn:aws:sts::123456789012:assumed-role/${outputs.Role}/python`);
  expect(fromNode).toMatch(/\/node$/);
  expect(await python('boto3.client("sqs").list_queues()')).toMatchObject({
    errorMessage: expect.stringContaining('is not authorized to perform: sqs:ListQueues'),
  });
  const presigned = 'boto3.client("s3").generate_presigned_url("get_object", {"Bucket": "code", "Key": "layer.zip"})';
  expect(await python(`result = urllib.request.urlopen(${presigned}).read(2)`)).toBe('PK');
});

test('it has no privileges, may write to /tmp alone, and has only the libraries that Lambda has', async () => {
  const status = await python('result = open("/proc/self/status").read()');
  expect(status).toMatch(/^Uid:\t993\t993\t993/m);
  expect(status).toMatch(/^CapEff:\t0+$/m);
  expect(status).toMatch(/^NoNewPrivs:\t1$/m);
  const writable = 'result = [os.access(each, os.W_OK) for each in ("/tmp", "/var/task", "/opt", "/var/tmp")]';
  expect(await python(writable)).toEqual([true, false, false, false]);
  expect(await python('import requests')).toMatchObject({ errorType: 'ModuleNotFoundError' });
});

test('layers give modules and programs, also to an ES module from S3', async () => {
  expect(await python('import shared; result = [shared.WORD, subprocess.check_output("hail")]')).toEqual([
    'from a layer',
    'hello\n',
  ]);
  expect((await invoke('module')).result).toEqual({ word: 'from a layer', Arn: expect.stringMatching(/\/module$/) });
});

test('an error has its type and the line of the inline code, and the sandbox lives on', async () => {
  await python('open("/tmp/mark", "w").close()');
  const { result, failed, log } = await invoke('python', 'broken()');
  expect(failed).toBe('Unhandled');
  expect(result).toMatchObject({ errorType: 'KeyError', errorMessage: "'no such thing'" });
  expect(result.stackTrace.at(-1)).toContain('File "/var/task/index.py", line 7, in broken');
  expect(log).toMatch(/^START RequestId: .*\n\[ERROR] KeyError[\s\S]*\nEND RequestId: .*\nREPORT /);
  expect(await python('result = os.path.exists("/tmp/mark")')).toBe(true);
  const thrown = await node('null.length');
  expect(thrown.errorType).toBe('TypeError');
  expect(thrown.trace.join()).toContain('/var/task/index.js:2');
});

test('Node.js waits for a callback and an empty event loop, and is frozen once a promise has settled', async () => {
  const waited = await invoke('node', 'callback(null, 1); void setTimeout(() => console.log("late"), 50)');
  expect(waited).toMatchObject({ result: 1, log: expect.stringMatching(/\tINFO\tlate\n/) });
  expect(await node('void setTimeout(() => context.succeed(2), 10)')).toBe(2);
  await node('global.ticks = []; global.timer = setInterval(() => ticks.push(Date.now()), 1); Promise.resolve()');
  const [from, until] = await python(
    'time.sleep(1); began = time.time(); time.sleep(0.5); result = [began, time.time()]',
  );
  const ticks = await node('clearInterval(timer); Promise.resolve(ticks)');
  expect(ticks.filter((at) => at > from * 1000 && at < until * 1000)).toEqual([]);
});

test('a function invokes another, and an event runs after it is acknowledged', async () => {
  const call = 'boto3.client("lambda").invoke(FunctionName="node", Payload=json.dumps({"code": "callback(null, 6)"}))';
  expect(await python(`result = json.load(${call}["Payload"])`)).toBe(6);
  const code = 'boto3.client("ssm").put_parameter(Name="event", Type="String", Value=context.function_name)';
  const reply = await lambda.invoke({
    FunctionName: 'python',
    InvocationType: 'Event',
    Payload: JSON.stringify({ code }),
  });
  expect(reply.StatusCode).toBe(202);
  await until(async () => expect((await ssm.getParameter({ Name: 'event' })).Parameter.Value).toBe('python'));
});

test('output reaches CloudWatch Logs and `stackyard logs`, without its secrets', async () => {
  await python(`print("secrets:", os.environ["TOKEN"], os.environ["AWS_SECRET_ACCESS_KEY"],
    boto3.client("ssm").get_parameter(Name="password", WithDecryption=True)["Parameter"]["Value"])`);
  await python('urllib.request.urlopen("https://downloads.example.com")');
  const logs = new CloudWatchLogs(yard.settings());
  const { events } = await logs.filterLogEvents({ logGroupName: '/aws/lambda/python', filterPattern: 'secrets' });
  expect(events.map(({ message }) => message)).toEqual(['secrets: **** **** ****\n']);
  const { stdout } = await yard.cli(['logs', 'app/Python']);
  expect(stdout).toContain('secrets: **** **** ****');
  expect(stdout).toMatch(/^==> .*: failed with KeyError <==$/m);
  expect(stdout).toContain('Stackyard: downloads.example.com was blocked.');
  expect(stdout).toMatch(/^Stackyard: AccessDenied: .*sqs:ListQueues/m);
  expect(stdout).toContain('Stackyard: Python 3.12 is played by Python 3.13');
  expect(readFileSync(join(yard.home, 'server.log'), 'utf8')).not.toContain('Okapi');
});

test('what our runtime lacks is said to be our limit', async () => {
  await expect(python('import cgi')).rejects.toThrow("Stackyard's Python no longer has the module cgi");
  await expect(node('require("@aws-sdk/client-glue")')).rejects.toThrow('lacks @aws-sdk/client-glue, which Lambda has');
  expect(await node('require("left-pad")')).toMatchObject({
    errorMessage: expect.stringContaining('Cannot find module'),
  });
});

test('a flood of output keeps its beginning and its end', async () => {
  const { log } = await invoke('python', 'print("\\n".join(f"line {n}" for n in range(200_000)))');
  expect(log).toContain('line 199999\nEND');
  const { stdout } = await yard.cli(['logs', 'app/Python']);
  expect(stdout).toMatch(/line 0\n[\s\S]*Stackyard left out \d+ characters here/);
  expect(stdout.length).toBeLessThan(200_000);
});

test('memory and time are limited, and new settings take effect at once', async () => {
  expect(await python('result = len(b"x" * 400_000_000)')).toMatchObject({ errorType: 'Runtime.OutOfMemory' });
  await lambda.updateFunctionConfiguration({ FunctionName: 'node', Timeout: 1 });
  expect(await node('void setInterval(() => {}, 100)')).toMatchObject({
    errorType: 'Sandbox.Timedout',
    errorMessage: expect.stringContaining('Task timed out after 1.00 seconds'),
  });
});
