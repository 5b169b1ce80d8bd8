import { expect, test } from 'vitest';
import { useStacks } from '../../support/stacks.ts';
import { scratchStackyard } from '../../support/stackyard.ts';

// These tests need AWS's translator in python3, which scripts/test.sh installs.

const aws = useStacks();

const template = (properties) => `Transform: AWS::Serverless-2016-10-31
Globals: {Function: {Runtime: python3.13, Handler: index.handler}}
Resources:
  Fn:
    Type: AWS::Serverless::Function
    Properties: {${properties}}
Outputs: {Role: {Value: !GetAtt FnRole.Arn}}
`;
const VALID = template('InlineCode: "def handler(event, context): pass", Policies: [AmazonS3ReadOnlyAccess]');

test("AWS's translator makes a SAM function into a function and its role", async () => {
  const { code, outputs, diagnosis } = await aws.yard.up(aws.yard.write('sam.yaml', VALID));
  expect({ code, diagnosis }).toEqual({ code: 0, diagnosis: [] });
  expect(outputs.Role).toMatch(/:role\/sam-FnRole-/);
  const { TemplateBody } = await aws.cfn.getTemplate({ StackName: 'sam', TemplateStage: 'Processed' });
  expect(JSON.parse(TemplateBody).Resources.Fn).toMatchObject({
    Type: 'AWS::Lambda::Function',
    Properties: { Runtime: 'python3.13' },
  });
});

test("what the translator refuses has AWS's reason, and the resource's line", async () => {
  const { diagnosis } = await aws.yard.up(aws.yard.write('local.yaml', template('CodeUri: ./src')));
  const reason =
    /^Transform AWS::Serverless-2016-10-31 failed with: Invalid Serverless .*'CodeUri' is not a valid S3 Uri/;
  expect(diagnosis).toMatchObject([{ cause: 'transform', line: 4, reason: expect.stringMatching(reason) }]);
});

test('a Python without the translator is our limit, and the message has the cure', async ({ onTestFinished }) => {
  const yard = scratchStackyard();
  onTestFinished(() => yard.dispose());
  yard.write('shadow/samtranslator.py', '');
  yard.env.PYTHONPATH = `${yard.folder}/shadow`;
  await yard.serve('--no-boot');
  expect((await yard.up(yard.write('sam.yaml', VALID))).diagnosis).toMatchObject([
    { cause: 'unsupported-transform', message: expect.stringContaining('pip install aws-sam-translator') },
  ]);
});
