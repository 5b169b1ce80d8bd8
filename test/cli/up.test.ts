import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readParameters } from '../../src/cli/input/parameters.ts';
import { installedPath } from '../../src/lib/installed-path.ts';
import { stackNameOf } from '../../src/lib/stack-name.ts';
import { run, startStackyard } from '../support/stackyard.ts';

let yard;
beforeAll(async () => {
  yard = await startStackyard('--no-boot');
});
afterAll(() => yard.dispose());

const GREETING = `Parameters:
  Text: { Type: String, MaxLength: 12 }
  Mode: { Type: String, Default: plain }
Resources:
  Greeting:
    Type: AWS::SSM::Parameter
    Properties:
      Type: String
      Value: !Sub \${Text} \${Mode}
Outputs:
  Said:
    Value: !GetAtt Greeting.Value
`;

test('up creates, keeps the values it is not given, and notices when there is nothing to do', async () => {
  const file = yard.write('greeting.yaml', GREETING);
  expect(await yard.up(file, '-p', 'Text=a=b é', '-p', 'Mode=loud')).toMatchObject({
    code: 0,
    stack: 'greeting',
    status: 'CREATE_COMPLETE',
    outputs: { Said: 'a=b é loud' },
    urls: {},
    warnings: [expect.stringContaining('--no-boot')],
    diagnosis: [],
    stderr: expect.stringMatching(/s {2}Greeting {2}AWS::SSM::Parameter {2}CREATE_COMPLETE\n/),
  });
  expect(await yard.up(file, '-p', 'Text=bye')).toMatchObject({
    status: 'UPDATE_COMPLETE',
    outputs: { Said: 'bye loud' },
  });
  expect(await yard.cli(['up', file])).toMatchObject({
    code: 0,
    stdout: 'Said  bye loud\n',
    stderr: expect.stringContaining('No updates are to be performed.'),
  });

  expect((await yard.cli(['ls'])).stdout).toMatch(/^greeting +us-east-1 +UPDATE_COMPLETE$/m);
  expect(await yard.cli(['down', 'greeting'])).toMatchObject({ code: 0, stdout: '' });
  expect(await yard.cli(['down', 'greeting'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no stack greeting'),
  });
});

test.each([
  ['cli.json', '[{"ParameterKey": "Text", "ParameterValue": "007"}, {"ParameterKey": "Mode", "ParameterValue": "é"}]'],
  ['pairs.json', '["Text=007", "Mode=é"]'],
  ['pipeline.json', '\uFEFF{\r\n\t"Parameters": {\r\n\t\t"Text": "007",\r\n\t\t"Mode": "\\u00e9"\r\n\t}\r\n}\r\n'],
  ['plain.yaml', 'Text: 007  \nMode: é\n'],
])('parameters are read from %s', async (name, content) => {
  const result = await yard.up(
    yard.write('greeting.yaml', GREETING),
    '--name',
    stackNameOf(name),
    '--parameters',
    yard.write(name, content),
  );
  expect(result.outputs).toEqual({ Said: '007 é' });
});

test('a template saved on Windows gives the same result, and one that is not UTF-8 is named as such', async () => {
  const windows = yard.write('windows.yaml', `\uFEFF${GREETING.replaceAll('\n', '\r\n')}`);
  expect((await yard.up(windows, '-p', 'Text=hi')).outputs).toEqual({ Said: 'hi plain' });
  const latin = yard.write('latin.yaml', Buffer.from(`# café\n${GREETING}`, 'latin1'));
  expect(await yard.cli(['up', latin])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('it is not UTF-8 text'),
  });
});

test.each([
  ['bad syntax', GREETING.replace('    Properties:', '   Properties:'), ['Text=hi'], { status: null }, { line: 7 }],
  [
    'a broken constraint',
    GREETING,
    ['Text=far too long for it'],
    { status: null },
    { line: 2, cause: 'parameter-constraint' },
  ],
  ['a missing value', GREETING, [], { status: null }, { line: 2, reason: 'Parameters: [Text] must have values' }],
  [
    'a misspelt reference',
    GREETING.replace('{Mode}', '{Mood}'),
    ['Text=hi'],
    { status: null },
    { line: 9, resource: 'Greeting' },
  ],
  [
    'an unknown property',
    GREETING.replace('      Type: String\n', '      Type: String\n      Descripton: x\n'),
    ['Text=hi'],
    { status: 'ROLLBACK_COMPLETE' },
    { line: 9, resource: 'Greeting', message: expect.stringContaining('Description') },
  ],
])('%s is shown with its file, line and cause', async (title, text, parameters, outcome, diagnosis) => {
  const file = yard.write(`${title}.yaml`, text);
  const result = await yard.up(file, ...parameters.flatMap((each) => ['-p', each]));
  expect(result).toMatchObject({ code: 1, ...outcome, diagnosis: [{ file, ...diagnosis }] });
  expect(result.stderr).toContain(`at ${title}.yaml:${diagnosis.line}:`);
  expect(result.stderr).toMatch(new RegExp(`^  > +${diagnosis.line} \\| `, 'm'));
});

test('a stack that was rolled back is replaced, but not for a template that is refused', async () => {
  const broken = yard.write('retry.yaml', GREETING.replace('      Type: String\n', ''));
  expect(await yard.up(broken, '-p', 'Text=hi')).toMatchObject({ code: 1, status: 'ROLLBACK_COMPLETE' });
  const mended = yard.write('retry.yaml', GREETING);
  expect(await yard.up(mended)).toMatchObject({ code: 1, status: 'ROLLBACK_COMPLETE' });
  expect(await yard.up(mended, '-p', 'Text=hi')).toMatchObject({ code: 0, status: 'CREATE_COMPLETE' });
});

test.each([
  ['{"Text": null}', 'Text is null'],
  ['[{"ParameterKey": "Text", "ParameterValue": null}]', 'Text is null'],
  ['Text:\n', 'Text is null'],
  ['Text: [a, ~]\n', 'Text is null'],
  ['{"Parameters": null}', 'its Parameters is null'],
  ['null', 'it is empty'],
  ['', 'it is empty'],
  ['\uFEFF\r\n# Nothing yet\r\n', 'it is empty'],
])('the parameter file %j is refused', async (content, message) => {
  await expect(readParameters(yard.write('refused.yaml', content), [])).rejects.toThrow(message);
});

test('quoted, null and nothing are values, and a parameter file may list none', async () => {
  const read = (content) => readParameters(yard.write('quoted.yaml', content), []);
  expect(await read('A: "null"\nB: ""\nC: nullable')).toEqual({ A: 'null', B: '', C: 'nullable' });
  expect(await read('{}')).toEqual({});
});

test.each([
  [['--bogus', 'a.yaml'], ''],
  [[], ''],
  [['missing.yaml'], 'missing'],
  [['missing.yaml', '--name', 'web'], 'web'],
])('up %j --json prints one value', async (args, stack) => {
  const { code, stdout } = await yard.cli(['up', ...args, '--json']);
  expect(code).toBe(2);
  expect(JSON.parse(stdout)).toMatchObject({ stack, status: null, outputs: {}, diagnosis: [{ cause: 'usage' }] });
});

test('local nested templates are sent along, and a fault in one points into its own file', async () => {
  const nest = (TemplateURL, Parameters) => ({
    Resources: { Inner: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL, Parameters } } },
    Outputs: { Said: { Value: { 'Fn::GetAtt': 'Inner.Outputs.Said' } } },
  });
  const root = yard.write('nest/root.json', nest('./parts/middle.json'));
  yard.write('nest/parts/middle.json', nest('../leaf.yaml', { Text: 'deep' }));
  yard.write('nest/leaf.yaml', GREETING);
  expect(await yard.up(root)).toMatchObject({ code: 0, outputs: { Said: 'deep plain' } });

  const leaf = yard.write('nest/leaf.yaml', GREETING.replace('      Value: !Sub', '      Valeu: !Sub'));
  const failed = await yard.up(root);
  expect(failed).toMatchObject({ code: 1, status: 'UPDATE_ROLLBACK_COMPLETE', outputs: { Said: 'deep plain' } });
  expect(failed.diagnosis).toMatchObject([{ resource: 'Inner/Inner/Greeting', file: leaf }]);
});

test('a key pair, a VPC and subnets are supplied for parameters left unset, and it says so', async () => {
  const types = {
    Key: 'AWS::EC2::KeyPair::KeyName',
    Vpc: 'AWS::EC2::VPC::Id',
    A: 'AWS::EC2::Subnet::Id',
    B: 'AWS::EC2::Subnet::Id',
  };
  const file = yard.write('supplied.json', {
    Parameters: Object.fromEntries(
      Object.entries({ ...types, OldKey: 'String' }).map(([name, Type]) => [name, { Type }]),
    ),
    Resources: {
      Box: { Type: 'AWS::EC2::Instance', Properties: { ImageId: 'ami-12345678', KeyName: { Ref: 'OldKey' } } },
    },
    Outputs: Object.fromEntries(Object.keys(types).map((name) => [name, { Value: { Ref: name } }])),
  });
  const { outputs, warnings } = await yard.up(file, '--region', 'eucalyptus');
  expect(outputs).toMatchObject({
    Key: 'stackyard',
    Vpc: expect.stringMatching(/^vpc-/),
    A: expect.stringMatching(/^subnet-/),
  });
  expect(outputs.B).not.toBe(outputs.A);
  expect(warnings.filter((warning) => warning.includes('was not set'))).toHaveLength(5);
  expect(readFileSync(join(yard.home, 'keys/eucalyptus.pem'), 'utf8')).toContain('PRIVATE KEY');
  expect((await yard.cli(['exec', 'supplied/Box', '--', 'true'])).stderr).toContain('has no guest');
  expect((await yard.cli(['logs', 'supplied/Bax'])).stderr).toContain('The stack has supplied/Box.');
});

test('a recorded type is labelled, and --strict refuses it', async () => {
  const file = yard.write('recorded.yaml', 'Resources:\n  Logs:\n    Type: AWS::ECS::Cluster\n');
  expect(await yard.up(file, '--strict')).toMatchObject({
    code: 1,
    status: null,
    diagnosis: [{ line: 3, cause: 'recorded-type' }],
  });
  const result = await yard.up(file);
  expect(result.warnings).toContainEqual(expect.stringMatching(/^Logs: AWS::ECS::Cluster is only recorded/));
  expect(result.stderr).toContain('(recorded)');
});

test("AWS's refusals are put in its mouth, and Stackyard's own are not", async () => {
  const refusal = async (name, Thing, ...flags) =>
    (await yard.cli(['up', yard.write(`${name}.json`, { Resources: { Thing } }), ...flags])).stderr;
  expect(await refusal('unknown', { Type: 'AWS::Logs::Nothing' })).toContain('AWS would say: Template format error');
  const recorded = await refusal('own-limit', { Type: 'AWS::ECS::Cluster' }, '--strict');
  expect(recorded).toContain('Thing is of type AWS::ECS::Cluster, which Stackyard only records.');
  expect(recorded).not.toContain('AWS would say');
});

test('a NoEcho value is never printed', async () => {
  const file = yard.write('secret.json', {
    Parameters: { Secret: { Type: 'String', NoEcho: true } },
    Resources: { Net: { Type: 'AWS::EC2::VPC', Properties: { CidrBlock: { Ref: 'Secret' } } } },
  });
  const result = await yard.up(file, '-p', 'Secret=hunter2-hunter2');
  expect(result.diagnosis[0].message).toContain('****');
  expect(JSON.stringify(result) + readFileSync(join(yard.home, 'server.log'), 'utf8')).not.toContain('hunter2');
});

test('nor is one in an output', async () => {
  const file = yard.write('secret-output.json', {
    Parameters: { Secret: { Type: 'String', NoEcho: true } },
    Resources: { Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' } },
    Outputs: { Login: { Value: { 'Fn::Sub': 'admin:${Secret}' } } },
  });
  const result = await yard.up(file, '-p', 'Secret=hunter2-hunter2');
  expect(result.outputs).toEqual({ Login: 'admin:****' });
  expect(JSON.stringify(result)).not.toContain('hunter2');
});

test('nor is the beginning of one, where a long line of the template is cut', async () => {
  const parameter = `{ Description: ${'x'.repeat(130)}, Type: String, NoEcho: true, Default: hunter2-hunter2-hunter2-hunter2 }`;
  const file = yard.write(
    'long-line.yaml',
    `Parameters:\n  Secret: ${parameter}\nResources:\n  Net: { Type: AWS::EC2::VPC, Properties: { CidrBlock: none } }\n`,
  );
  const result = await yard.up(file);
  expect(result.diagnosis[0].excerpt.text).toContain('Default: ****[…]');
  expect(JSON.stringify(result)).not.toContain('hunter');
});

test('a terminal gets a table that is redrawn in place', async () => {
  yard.write('live.yaml', GREETING);
  const command = `stty cols 100 rows 30; "${installedPath('bin/stackyard')}" up live.yaml -p Text=hi`;
  const { code, stdout } = await run('script', ['-qec', command, '/dev/null'], {
    cwd: yard.folder,
    env: { ...yard.env, TERM: 'xterm', NO_COLOR: '1' },
  });
  expect(code).toBe(0);
  expect(stdout).toMatch(/✓ Greeting {2}SSM::Parameter {2}CREATE_COMPLETE/);
});

test.each([
  ['/a/WordPress_Single_Instance.template', 'WordPress-Single-Instance'],
  ['my café.cfn.yaml', 'my-cafe-cfn'],
  ['1_userdata.yaml', 'stack-1-userdata'],
  ['スタック.yaml', 'stack'],
])('%s names its stack %s', (file, name) => {
  expect(stackNameOf(file)).toBe(name);
});

test('down cancels an update that would wait for hours', async () => {
  const Resources = { Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' } };
  await yard.up(yard.write('stuck.json', { Resources }));
  const Wait = {
    Type: 'AWS::CloudFormation::WaitCondition',
    Properties: { Handle: { Ref: 'Handle' }, Timeout: 43200 },
  };
  const body = JSON.stringify({ Resources: { ...Resources, Wait } });
  const update = await yard.aws('cloudformation', 'update-stack', '--stack-name', 'stuck', '--template-body', body);
  expect(update.code, update.stderr).toBe(0);
  expect(JSON.parse((await yard.cli(['down', 'stuck', '--json'])).stdout).status).toBe('DELETE_COMPLETE');
});
