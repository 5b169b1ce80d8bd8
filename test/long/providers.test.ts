import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { indented } from '../check/support.ts';
import { startStackyard, until } from '../support/stackyard.ts';

// Providers and macros that really run. Lambda's pauses before its retries are a second and two here.

const FLAGS = ['--time-scale', '60'];
let yard;
beforeAll(async () => {
  yard = await startStackyard(...FLAGS);
});
afterAll(() => yard.dispose());

const ROLE = `Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Principal: {Service: [lambda.amazonaws.com, states.amazonaws.com]}, Action: 'sts:AssumeRole'}]
      ManagedPolicyArns: [arn:aws:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole]
      Policies:
        - PolicyName: calls
          PolicyDocument:
            Statement: [{Effect: Allow, Action: ['ssm:*', 'states:*', 'lambda:*', 'dynamodb:*', 'ec2:Describe*'], Resource: '*'}]`;

const fn = (name, code, { runtime = 'python3.13', more = 'Timeout: 60' } = {}) => `${name}:
    Type: AWS::Lambda::Function
    Properties:
      Runtime: ${runtime}
      Handler: index.handler
      Role: !GetAtt Role.Arn
      ${more}
      Code:
        ZipFile: !Sub |
${indented(code, 10)}`;

const THING = 'Thing: {Type: Custom::Thing, Properties: {ServiceToken: !GetAtt Fn.Arn}}';
const template = (...resources) => `Resources:\n  ${[ROLE, ...resources].join('\n  ')}\n`;
const withOutput = (text) => `${text}Outputs: {Value: {Value: !GetAtt Thing.Value}}\n`;

/** A Python provider that answers Delete at once, and runs these lines for the others. */
const python = (...lines) => `import boto3, cfnresponse, json, time
def handler(event, context):
    answer = lambda status='SUCCESS', **data: cfnresponse.send(event, context, status, data, 'thing')
    if event['RequestType'] == 'Delete': return answer()
${lines.map((line) => `    ${line}`).join('\n')}`;

async function diagnosed(name, text) {
  const { diagnosis, status } = await yard.up(yard.write(`${name}.yaml`, text));
  expect(diagnosis).toHaveLength(1);
  return { ...diagnosis[0], status, at: text.split('\n')[diagnosis[0].line - 1].trim() };
}

describe.concurrent('`up` fails at once, and says why,', () => {
  const fetching = "import urllib.request; urllib.request.urlopen('https://downloads.example.com/tool')";
  const denied = "boto3.client('s3').list_buckets()";
  const unserved = "boto3.client('dynamodb').list_tables()";

  test.for([
    ['crash', "event['Colour']", 'function-failed', /Fn failed with KeyError: 'Colour'.* AWS waits 3600 seconds/],
    ['denied', denied, 'permission-denied', /s3:ListAllMyBuckets/],
    ['blocked', fetching, 'download-blocked', /--mirror https:\/\/downloads.example.com\//],
    ['unserved', unserved, 'unsupported', /Stackyard's limit/],
  ])('for a provider that meets: %s', async ([name, line, cause, message]) => {
    expect(await diagnosed(name, template(fn('Fn', python(line, 'answer()')), THING))).toMatchObject({
      resource: 'Thing',
      status: 'ROLLBACK_COMPLETE',
      cause,
      at: line,
      message: expect.stringMatching(message),
      output: expect.stringMatching(/index.py", line 5, in handler\n.*\n\w+: /),
    });
  });

  test('for one that catches a denial and answers FAILED', async () => {
    const code = python(`try: ${denied}`, "except Exception as error: print(error); answer('FAILED')");
    expect(await diagnosed('caught', template(fn('Fn', code), THING))).toMatchObject({
      cause: 'permission-denied',
      reason: expect.stringContaining('Received response status [FAILED]'),
    });
  });

  test('for one that returns without answering', async () => {
    const code = python("boto3.client('ssm').put_parameter(Name='silent', Value='x', Type='String')");
    expect(await diagnosed('silent', template(fn('Fn', code), THING))).toMatchObject({
      cause: 'no-response',
      at: 'Fn:',
    });
  });

  test('for one in Node.js that runs out of time', async () => {
    const code = 'exports.handler = () => new Promise((resolve) => setTimeout(resolve, 60000));';
    const text = template(fn('Fn', code, { runtime: 'nodejs22.x', more: 'Timeout: 1' }), THING);
    expect(await diagnosed('slow', text)).toMatchObject({ cause: 'function-timed-out', at: 'Timeout: 1' });
  });

  test('for an async one in Node.js that does not wait for its response to be sent', async () => {
    const code = `const response = require('cfn-response');
exports.handler = async (event, context) => {
  console.log(event.ResponseURL);
  const sent = response.send(event, context, 'SUCCESS');
  if (event.RequestType === 'Delete') await sent;
};`;
    expect(await diagnosed('hasty', template(fn('Fn', code, { runtime: 'nodejs22.x' }), THING))).toMatchObject({
      cause: 'no-response',
      message: expect.stringContaining('Await the send'),
      output: expect.stringContaining('X-Amz-Signature=****'),
    });
  });

  test('for one that looks for the IPv6 addresses that are lacking here', async () => {
    const text = template(
      'Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}',
      'Block: {Type: AWS::EC2::VPCCidrBlock, Properties: {VpcId: !Ref Vpc, AmazonProvidedIpv6CidrBlock: true}}',
      fn(
        'Fn',
        python(
          "[vpc] = boto3.client('ec2').describe_vpcs(VpcIds=['${Vpc}'])['Vpcs']",
          "answer('SUCCESS' if vpc.get('Ipv6CidrBlockAssociationSet') else 'FAILED')",
        ),
      ),
      'Thing: {Type: Custom::Thing, DependsOn: Block, Properties: {ServiceToken: !GetAtt Fn.Arn}}',
    );
    expect(await diagnosed('six', text)).toMatchObject({ cause: 'unsupported' });
  });

  test('for one in a subnet with no way to S3', async () => {
    const text = template(
      'Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}',
      'Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24}}',
      fn('Fn', python('answer()'), {
        more: `Timeout: 10
      VpcConfig: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!GetAtt Vpc.DefaultSecurityGroup]}`,
      }),
      THING,
    );
    expect(await diagnosed('shut-in', text)).toMatchObject({
      cause: 'no-route',
      message: expect.stringContaining('The function has no way to'),
    });
    expect((await yard.cli(['down', 'shut-in'])).code).toBe(0);
  });

  test('for a missing module, which fails the rollback too; and the mended template then deploys', async () => {
    const code = python('answer(Value=json.dumps([1]))');
    expect(await diagnosed('mended', template(fn('Fn', `import yamel\n${code}`), THING))).toMatchObject({
      status: 'ROLLBACK_FAILED',
      cause: 'function-failed',
      at: 'import yamel',
    });
    const mended = await yard.up(yard.write('mended.yaml', withOutput(template(fn('Fn', code), THING))));
    expect(mended).toMatchObject({ code: 0, outputs: { Value: '[1]' } });
  });
});

describe.concurrent('a stack completes', () => {
  test('with a warning, if its provider answers SUCCESS after a call that is not served', async () => {
    const code = python("try: boto3.client('dynamodb').list_tables()", 'except Exception: answer()');
    const { code: exit, warnings } = await yard.up(yard.write('swallowed.yaml', template(fn('Fn', code), THING)));
    expect(exit).toBe(0);
    expect(warnings).toContainEqual(expect.stringMatching(/^Thing: .*may do otherwise on AWS.*dynamodb/));
  });

  test('through a topic, whose function leaves the answer to a state machine that retries', async () => {
    const starter = `import boto3
def handler(event, context):
    boto3.client('stepfunctions').start_execution(stateMachineArn='\${Machine}', input=event['Records'][0]['Sns']['Message'])`;
    const waiter = `const response = require('cfn-response');
exports.handler = (event, context) => {
  if (!event.Cause) throw new Error(JSON.stringify(event));
  const request = JSON.parse(JSON.parse(event.Cause).errorMessage);
  response.send(request, context, 'SUCCESS', { Value: event.Error }, 'thing');
};`;
    const task = 'Type: Task, Resource: !GetAtt Waiter.Arn, End: true';
    const text = template(
      fn('Fn', starter),
      fn('Waiter', waiter, { runtime: 'nodejs22.x' }),
      `Machine:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      RoleArn: !GetAtt Role.Arn
      Definition:
        StartAt: Try
        States:
          Try: {${task}, Retry: [{ErrorEquals: [States.ALL], MaxAttempts: 2}], Catch: [{ErrorEquals: [Error], Next: Answer}]}
          Answer: {${task}}`,
      'Topic: {Type: AWS::SNS::Topic, Properties: {Subscription: [{Protocol: lambda, Endpoint: !GetAtt Fn.Arn}]}}',
      'Allow: {Type: AWS::Lambda::Permission, Properties: {FunctionName: !Ref Fn, Action: "lambda:InvokeFunction", Principal: sns.amazonaws.com}}',
      'Thing: {Type: Custom::Thing, DependsOn: Allow, Properties: {ServiceToken: !Ref Topic}}',
    );
    const result = await yard.up(yard.write('waiter.yaml', withOutput(text)));
    expect(result).toMatchObject({ diagnosis: [], outputs: { Value: 'Error' } });
    expect((await yard.cli(['logs', 'waiter/Waiter'])).stdout.match(/START RequestId/g)).toHaveLength(4);

    const { origin, hash } = new URL((await yard.cli(['console', '--print'])).stdout);
    const headers = { authorization: `Bearer ${hash.replace('#token=', '')}` };
    const { spans } = await (await fetch(`${origin}/_stackyard/api/console/timeline?name=waiter`, { headers })).json();
    expect(spans.find(({ label }) => label === 'Thing').children).toMatchObject([
      { label: 'invoke Fn', state: 'succeeded' },
      ...Array(3).fill({ label: 'invoke Waiter', state: 'failed' }),
      { label: 'invoke Waiter' },
    ]);
  });

  test("with what a macro makes of it, and fails with the macro's own error", async () => {
    const code = `def handler(event, context):
    text = event['params'].get('Text')
    if text == 'refuse': return {'requestId': event['requestId'], 'status': 'failure', 'errorMessage': 'Not that'}
    return {'requestId': event['requestId'], 'status': 'success', 'fragment': text.upper()}`;
    const macro = 'Macro: {Type: AWS::CloudFormation::Macro, Properties: {Name: Upper, FunctionName: !Ref Fn}}';
    const using = (name, parameters) =>
      yard.up(
        yard.write(
          `${name}.yaml`,
          `Resources: {Topic: {Type: AWS::SNS::Topic}}\nOutputs: {Value: {Value: {Fn::Transform: {Name: Upper, Parameters: {${parameters}}}}}}`,
        ),
      );
    const failure = (reason, message = '') => [
      { cause: 'transform', line: 2, reason: expect.stringMatching(reason), message: expect.stringContaining(message) },
    ];
    expect((await using('early', '')).diagnosis).toMatchObject(failure(/^No transform named \d+::Upper found/));
    expect((await yard.up(yard.write('macro.yaml', template(fn('Fn', code), macro)))).code).toBe(0);
    expect((await using('user', 'Text: !Ref AWS::StackName')).outputs).toEqual({ Value: 'USER' });
    expect((await using('refused', 'Text: refuse')).diagnosis).toMatchObject(failure(/Upper failed with: Not that/));
    expect((await using('crashed', '')).diagnosis).toMatchObject(failure(/^Received malformed/, 'AttributeError'));
  });
});

test("through AWS's API a provider gets Lambda's retries, even if the server is killed while it runs", async () => {
  const code = python(
    "attempt = boto3.client('ssm').put_parameter(Name='attempt', Value='x', Type='String', Overwrite=True)['Version']",
    'if attempt == 1: time.sleep(50)',
    "if attempt == 2: raise Exception('Not yet')",
    'answer(Value=attempt)',
  );
  const TemplateBody = withOutput(template(fn('Fn', code), THING));
  await new CloudFormation(yard.settings()).createStack({
    StackName: 'retried',
    TemplateBody,
    Capabilities: ['CAPABILITY_IAM'],
  });
  await until(async () => expect((await yard.aws('ssm', 'get-parameter', '--name', 'attempt')).code).toBe(0));
  await yard.killAndServe(...FLAGS);
  expect(await yard.settled('retried')).toMatchObject({
    StackStatus: 'CREATE_COMPLETE',
    Outputs: [{ OutputValue: '3' }],
  });
});

test("a state machine's execution goes on after the server is killed in the middle of a task", async () => {
  const starter = `import boto3, json
def handler(event, context):
    boto3.client('stepfunctions').start_execution(stateMachineArn='\${Machine}', input=json.dumps(event))`;
  const waiter = python(
    "run = boto3.client('ssm').put_parameter(Name='task', Value='x', Type='String', Overwrite=True)['Version']",
    'if run == 1: time.sleep(50)',
    'answer(Value=run)',
  );
  const machine = `Machine:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      RoleArn: !GetAtt Role.Arn
      Definition: {StartAt: Wait, States: {Wait: {Type: Task, Resource: !GetAtt Waiter.Arn, End: true}}}`;
  await new CloudFormation(yard.settings()).createStack({
    StackName: 'resumed',
    TemplateBody: withOutput(template(fn('Fn', starter), fn('Waiter', waiter), machine, THING)),
    Capabilities: ['CAPABILITY_IAM'],
  });
  await until(async () => expect((await yard.aws('ssm', 'get-parameter', '--name', 'task')).code).toBe(0));
  await yard.killAndServe(...FLAGS);
  expect(await yard.settled('resumed')).toMatchObject({
    StackStatus: 'CREATE_COMPLETE',
    Outputs: [{ OutputValue: '2' }],
  });
});
