import { describe, expect, test } from 'vitest';
import { checkTemplate } from '../../src/check/check.ts';
import { indented } from './support.ts';

const findings = (text) =>
  checkTemplate('t.yaml', { 't.yaml': text }, { parameters: {} }).map(
    ({ severity, rule, message }) => `${severity} ${rule}: ${message}`,
  );

const provider = (code, { handler = 'index.handler', runtime = 'python3.13', used = true } = {}) => `
Resources:
  Fn:
    Type: AWS::Lambda::Function
    Properties:
      Runtime: ${runtime}
      Handler: ${handler}
      Role: arn:aws:iam::123456789012:role/r
      Code:
        ZipFile: |
${indented(code, 10)}
${used ? '  Thing: {Type: Custom::Thing, Properties: {ServiceToken: !GetAtt Fn.Arn}}\nOutputs: {O: {Value: !GetAtt Thing.Token}}' : ''}`;

const python = (...lines) =>
  ['import cfnresponse', 'def handler(event, context):', ...lines].join('\n    ').replace('\n    def', '\ndef');
const send = (data) => `cfnresponse.send(event, context, cfnresponse.SUCCESS, ${data})`;
const node = (data) => `const response = require('cfn-response');
exports.handler = (event, context) => response.send(event, context, response.SUCCESS, ${data});`;

test('a provider in a runtime that Stackyard does not run gives a warning', () => {
  const inJava = (Thing) =>
    JSON.stringify({
      Resources: {
        Fn: {
          Type: 'AWS::Lambda::Function',
          Properties: {
            Role: 'arn:aws:iam::123456789012:role/r',
            Runtime: 'java21',
            Handler: 'Main',
            Code: { S3Bucket: 'code', S3Key: 'a.jar' },
          },
        },
        Thing,
      },
    });
  const Thing = { Type: 'Custom::Thing', Properties: { ServiceToken: { 'Fn::GetAtt': ['Fn', 'Arn'] } } };
  expect(findings(inJava(Thing))).toEqual([expect.stringMatching(/^warning provider-not-run: .* not java21/)]);
  expect(findings(inJava())).toEqual([]);
});

describe('a handler that does not exist', () => {
  const code = 'def lambda_handler(event, context):\n    # The handler.\n    pass';

  test('is an error in a provider, and a warning in a function that the deployment does not invoke', () => {
    const message = 'missing-handler: The code has no handler. It defines lambda_handler.';
    expect(findings(provider(code))).toEqual([`error ${message}`]);
    expect(findings(provider(code, { used: false }))).toEqual([`warning ${message}`]);
    expect(findings(provider(code, { handler: 'index.lambda_handler' }))).toEqual([]);
  });

  test('may be in a file that inline code does not have', () => {
    expect(findings(provider(code, { handler: 'app.lambda_handler' }))).toEqual([
      expect.stringContaining('Write index.lambda_handler.'),
    ]);
  });
});

describe('an attribute that is never sent', () => {
  test.each([
    [python(send('{"token": f(1, 2), "Other": {"Token": 1}}')), 'It sends token, Other.'],
    [python(send('{}')), 'It sends no data.'],
    [python('data = {}', 'data["Id"] = 1', 'print(data)', send('responseData=data')), 'It sends Id.'],
    [node('{ Id: 1, other }'), 'It sends Id, other.'],
  ])('is found in %s', (code, message) => {
    const runtime = code.includes('require') ? 'nodejs24.x' : 'python3.13';
    expect(findings(provider(code, { runtime }))).toEqual([
      expect.stringMatching(`^error unsent-attribute.*${message}`),
    ]);
  });

  test.each([
    python(send('{"Token": 1}'), send('{}')),
    python(send('lookup()')),
    python(send('{**found}')),
    python(send('{name: 1}')),
    python(send('{k: v for k, v in found}')),
    python('data = {}', 'data[name] = 1', send('data')),
    python('data = {}', 'data.update(found)', send('data')),
    python('data = {}', 'fill(data)', send('data')),
    `${python('send(event, context, found)')}\ndef send(event, context, data):\n    ${send('data')}`,
    node('{ ...found }'),
    node('{ [name]: 1 }'),
  ])('is not suspected in %s', (code) => expect(findings(provider(code))).toEqual([]));
});

test("the rest of a SAM template is checked, and may refer to what SAM's translator makes", () => {
  const template = (more) => `
Transform: AWS::Serverless-2016-10-31
Resources:
  Topic: {Type: AWS::SNS::Topic, Properties: {Colour: blue}}
${more}`;
  const unknown = expect.stringContaining('error unknown-property');
  expect(findings(template(''))).toEqual([unknown]);
  const serverless = `  Fn: {Type: AWS::Serverless::Function, Properties: {AutoPublishAlias: live}}
Outputs: {O: {Value: !Join ['', [!Ref Fn.Alias, !GetAtt FnRole.Arn, !Sub '\${ServerlessRestApi} \${Fn.Version}']]}}`;
  expect(findings(template(serverless))).toEqual([expect.stringContaining('warning not-checked'), unknown]);
});
