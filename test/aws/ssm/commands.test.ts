import { SSM } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { filesHolding } from '../../support/home-search.ts';
import { association, IMAGES, lineOf, role, server, template } from '../../support/managed-templates.ts';
import { startStackyard, until } from '../../support/stackyard.ts';

// Nothing boots here, so a step succeeds without running. test/long/run-command.test.ts runs them.

let [yard, ssm] = [];
beforeAll(async () => {
  yard = await startStackyard('--no-boot');
  ssm = new SSM(yard.settings());
});
afterAll(() => yard.dispose());

const WAIT = 'WaitForSuccessTimeoutSeconds: 900';
const up = (name, text) => yard.up(yard.write(`${name}.yaml`, text));
const send = (id, more) =>
  ssm.sendCommand({
    DocumentName: 'AWS-RunShellScript',
    InstanceIds: [id],
    Parameters: { commands: ['date'] },
    ...more,
  });
const document = (script, more = '') => `Doc:
    Type: AWS::SSM::Document
    Properties:
      ${more}
      Content:
        schemaVersion: '2.2'
        parameters: {colour: {type: String, allowedValues: [red, blue]}}
        mainSteps:
          - {name: first, action: 'aws:runShellScript', inputs: {runCommand: [${script}]}}
          - {name: second, action: 'aws:runShellScript', precondition: {StringEquals: ['{{ colour }}', blue]}, inputs: {runCommand: [date]}}`;

test('an association runs once on a managed instance, and again when its document is replaced', async () => {
  const text = (script) =>
    template(
      role(),
      server(),
      document(script),
      association({ name: '!Ref Doc', parameters: '{colour: [red]}', more: WAIT }),
    );
  const { outputs, code, stderr } = await up('once', text('date'));
  expect(code, stderr).toBe(0);
  const runs = async () =>
    (await ssm.listCommandInvocations({ InstanceId: outputs.Id, Details: true })).CommandInvocations;
  expect(await runs()).toMatchObject([
    {
      Status: 'Success',
      CommandPlugins: [
        { Name: 'first' },
        { Name: 'second', Output: expect.stringContaining('unsatisfied preconditions') },
      ],
    },
  ]);
  await up('once', text('uptime'));
  expect(new Set((await runs()).map(({ DocumentName }) => DocumentName)).size).toBe(2);
  expect((await ssm.listAssociations({})).Associations).toMatchObject([
    { AssociationVersion: '2', Overview: { Status: 'Success', AssociationStatusAggregatedCount: { Success: 1 } } },
  ]);
  await yard.cli(['down', 'once']);
  expect((await ssm.listAssociations({})).Associations).toEqual([]);
});

test('UpdateMethod NewVersion keeps the name, and the old version', async () => {
  const text = (script) => template(role(), server(), document(script, 'Name: kept\n      UpdateMethod: NewVersion'));
  await up('versions', text('date'));
  expect((await up('versions', text('uptime'))).code).toBe(0);
  expect(await ssm.getDocument({ Name: 'kept' })).toMatchObject({
    DocumentVersion: '2',
    Content: expect.stringContaining('uptime'),
  });
  expect((await ssm.getDocument({ Name: 'kept', DocumentVersion: '1' })).Content).not.toContain('uptime');
});

test.each([
  ['no-profile', [server(IMAGES.amazon, '')], 'It has no role', 'Properties:'],
  ['no-policy', [role([]), server()], 'does not allow ssm:UpdateInstanceInformation', 'Role:'],
  ['no-channel', [role([], ['ssm:*']), server()], 'does not allow ssmmessages:CreateControlChannel', 'Role:'],
  ['debian', [role(), server(IMAGES.debian)], 'Debian 12 has no SSM agent', 'ImageId'],
  ['minimal', [role(), server(IMAGES.minimal)], '(minimal) has no SSM agent', 'ImageId'],
])('a wait for an instance that is not managed names what it lacks: %s', async (name, parts, words, place) => {
  const text = template(...parts, association({ more: WAIT }));
  expect(await up(name, text)).toMatchObject({
    status: 'ROLLBACK_COMPLETE',
    diagnosis: [
      {
        cause: 'not-managed',
        resource: 'Server',
        line: lineOf(text, place),
        message: expect.stringContaining(words),
        reason: expect.stringContaining('did not stabilize'),
      },
    ],
  });
});

test('an instance that nothing asks for needs no permission, and one that SendCommand refuses is named by why', async () => {
  const everyone = association({ targets: "[{Key: InstanceIds, Values: ['*']}]", more: WAIT });
  const { code, warnings, outputs } = await up('quiet', template(role([]), server(), everyone));
  expect([code, warnings.join()]).toEqual([0, expect.not.stringContaining('Systems Manager')]);
  await expect(send(outputs.Id)).rejects.toMatchObject({ name: 'InvalidInstanceId' });
  expect(
    (await ssm.describeInstanceInformation({ Filters: [{ Key: 'InstanceIds', Values: [outputs.Id] }] }))
      .InstanceInformationList,
  ).toEqual([]);
  expect(JSON.parse((await yard.cli(['why', 'quiet', '--json'])).stdout).warnings.join()).toContain(
    'Attach the managed policy AmazonSSMManagedInstanceCore',
  );
  await yard.cli(['down', 'quiet']);
});

test('a stack completes without an instance that its tag finds unmanaged, which fails up until the role is mended', async () => {
  const byTag = association({ targets: "[{Key: 'tag:Tier', Values: [web]}]", more: WAIT });
  expect(await up('tagged', template(role([]), server(), byTag))).toMatchObject({
    code: 1,
    status: 'CREATE_COMPLETE',
    diagnosis: [{ cause: 'not-managed' }],
  });
  const older = role(['arn:aws:iam::aws:policy/service-role/AmazonEC2RoleforSSM']);
  expect(await up('tagged', template(older, server(), byTag))).toMatchObject({ code: 0, diagnosis: [] });
  await yard.cli(['down', 'tagged']);
});

test("one of AWS's documents that does not run here is our limit", async () => {
  const patching = (more) =>
    template(role(), server(), association({ name: 'AWS-RunPatchBaseline', parameters: '{Operation: [Scan]}', more }));
  const { code, warnings, outputs } = await up('patch', patching(WAIT));
  expect([code, warnings.join()]).toEqual([
    0,
    expect.stringMatching(/Stackyard does not run the document AWS-RunPatchBaseline.*\[unrun-document]/),
  ]);
  await expect(send(outputs.Id, { DocumentName: 'AWS-RunPatchBaseline' })).rejects.toThrow('Stackyard does not run');
});

const BY_TAG = "[{Key: 'tag:Tier', Values: [web]}]";
const alone = (settings) =>
  `Resources:\n  ${association({ targets: BY_TAG, ...settings }).replace('DependsOn: Server', '')}\n`;

test('an association that would set an instance up and does not run is a leniency, and any other is recorded', async () => {
  const Targets = [{ Key: 'tag:Tier', Values: ['none'] }];
  const of = (Name, Parameters, more = {}) => ({
    Type: 'AWS::SSM::Association',
    Properties: { Name, Parameters, Targets, ...more },
  });
  const Resources = {
    Ansible: of('AWS-ApplyAnsiblePlaybooks', {}),
    Package: of('AWS-ConfigureAWSPackage', { action: ['Install'], name: ['AWSCodeDeployAgent'] }),
    Remote: of('AWS-RunRemoteScript', { sourceType: ['GitHub'], sourceInfo: ['{}'] }),
    Assumed: of('company-baseline', {}),
    Inventory: of('AWS-GatherSoftwareInventory', {}),
    Nightly: of('AWS-RunShellScript', { commands: ['date'] }, { ApplyOnlyAtCronInterval: true }),
  };
  const { code, stderr, warnings, assumptions } = await yard.up(yard.write('unrun.json', { Resources }), '--assume');
  expect(code, stderr).toBe(0);
  const saying = (words) => warnings.flatMap((text) => (text.includes(words) ? text.split(':')[0] : [])).sort();
  expect(saying('only recorded')).toEqual(Object.keys(Resources).sort());
  expect(saying('[unrun-document]')).toEqual(['Ansible', 'Assumed', 'Package', 'Remote']);
  expect(assumptions).toEqual([expect.stringContaining('company-baseline is an SSM document')]);
});

test.each([
  ['AWS-RunShellscript', 'Did you mean AWS-RunShellScript?'],
  ['nobodys', 'under ssmDocuments'],
])('an association with %s, which AWS lacks too, fails', async (name, words) => {
  const { code, stderr } = await up(name, alone({ name }));
  expect([code, stderr.replace(/\s+/g, ' ')]).toEqual([1, expect.stringContaining(words)]);
});

test('a signal that a document which does not run might send is our limit', async () => {
  const waiting = server(
    IMAGES.amazon,
    'IamInstanceProfile: !Ref Profile\n    DependsOn: Setup\n    CreationPolicy: {ResourceSignal: {Timeout: PT1S}}',
  );
  const text = `${alone({ name: 'AWS-ApplyAnsiblePlaybooks', parameters: '{}' })}  ${role()}\n  ${waiting}\n`;
  expect((await up('playbook', text)).diagnosis).toMatchObject([
    { cause: 'unsupported', resource: 'Setup', line: lineOf(text, 'AWS-Apply') },
  ]);
});

test("a deleted stack's secret is erased from the commands that it had sent to another stack's instance", async () => {
  const { Id } = (await up('host', template(role(), server()))).outputs;
  const secret = 'open-sesame-4711';
  const sending = alone({
    targets: `[{Key: InstanceIds, Values: [${Id}]}]`,
    parameters: "{commands: [!Sub 'login ${Word}']}",
    more: WAIT,
  });
  const file = yard.write('visitor.yaml', `Parameters: {Word: {Type: String, NoEcho: true}}\n${sending}`);
  const { code, stderr } = await yard.up(file, '-p', `Word=${secret}`);
  expect(code, stderr).toBe(0);
  const sent = async () => JSON.stringify((await ssm.listCommands({ InstanceId: Id })).Commands);
  expect(await sent()).toContain(secret);
  await yard.cli(['down', 'visitor']);
  expect(await sent()).toContain('login ****');
  await until(() => expect(filesHolding(yard.home, secret)).toEqual([]));
});

test("a value is held to its parameter's allowedPattern", async () => {
  const declared =
    "port: {type: String, allowedPattern: '^\\d+'}, word: {type: String, allowedPattern: '^[[:alpha:]]+$'}";
  const patterned = document('date').replace('parameters: {', () => `parameters: {${declared}, `);
  const text = (port) =>
    template(
      role(),
      server(),
      patterned,
      association({ name: '!Ref Doc', parameters: `{colour: [red], word: [web], port: [${port}]}` }),
    );
  const refused = await up('patterned', text('http'));
  expect(refused.code).toBe(1);
  expect(refused.stdout + refused.stderr).toContain('port must match ^\\d+.');
  expect(await up('patterned', text('80/tcp'))).toMatchObject({ code: 0 });
  await yard.cli(['down', 'patterned']);
});

test('SendCommand checks its document and parameters, and its reads page and filter', async () => {
  const { Id } = (await up('sending', template(role(), server()))).outputs;
  await ssm.putParameter({ Name: '/hidden', Value: 'sesame-1234', Type: 'SecureString' });
  for (const Parameters of [
    {},
    { command: ['date'] },
    { commands: ['echo {{ssm:/absent}}'] },
    { commands: ['echo {{ssm:/hidden}}'] },
  ]) {
    await expect(send(Id, { Parameters })).rejects.toMatchObject({ name: 'InvalidParameters' });
  }
  await expect(send(Id, { DocumentName: 'absent' })).rejects.toMatchObject({ name: 'InvalidDocument' });
  await expect(send('i-0123456789abcdef0')).rejects.toMatchObject({ name: 'InvalidInstanceId' });
  const { CommandId } = (await send(Id)).Command;
  await send(Id, { Comment: 'later' });
  await until(async () =>
    expect(await ssm.getCommandInvocation({ CommandId, InstanceId: Id })).toMatchObject({
      Status: 'Success',
      ResponseCode: 0,
      PluginName: 'aws:runShellScript',
    }),
  );
  const page = await ssm.listCommands({ InstanceId: Id, MaxResults: 1 });
  expect(page.Commands).toMatchObject([{ Comment: 'later' }]);
  expect((await ssm.listCommands({ InstanceId: Id, NextToken: page.NextToken })).Commands).toMatchObject([
    { CommandId, CompletedCount: 1 },
  ]);
  expect((await ssm.listCommands({ InstanceId: Id, Filters: [{ key: 'Status', value: 'Failed' }] })).Commands).toEqual(
    [],
  );
});

test.each([
  ['{', 'InvalidDocumentContent'],
  ['a: &a [*a]', 'InvalidDocumentContent'],
  ['{"schemaVersion": "0.3", "mainSteps": []}', 'InvalidDocumentSchemaVersion'],
  [`{"description": "${'x'.repeat(70_000)}"}`, 'MaxDocumentSizeExceeded'],
])('CreateDocument refuses bad content %#', async (Content, name) => {
  await expect(ssm.createDocument({ Name: 'bad', Content })).rejects.toMatchObject({ name });
});
