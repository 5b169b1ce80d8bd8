import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { CloudFormationClient, GetTemplateCommand } from '@aws-sdk/client-cloudformation';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startDev } from '../support/dev.ts';
import { startStackyard } from '../support/stackyard.ts';

// What is watched, and what a save does to the stack. test/boot/dev.test.ts has what it does to guests.

let yard;
beforeAll(async () => {
  yard = await startStackyard('--no-boot');
});
afterAll(() => yard.dispose());

const saying = (text) => `Resources:
  Handle: { Type: AWS::CloudFormation::WaitConditionHandle }
Outputs:
  Said: { Value: ${text} }
`;

const NESTING = `Resources:
  Child: { Type: AWS::CloudFormation::Stack, Properties: { TemplateURL: parts/child.yaml } }
Outputs:
  Said: { Value: !GetAtt Child.Outputs.Said }
`;

const awaiting = (text, name) =>
  saying(text).replace(
    'Outputs:',
    `  ${name}: { Type: AWS::CloudFormation::WaitCondition, CreationPolicy: { ResourceSignal: { Timeout: PT1H } } }\nOutputs:`,
  );

async function storedTemplate(StackName) {
  return (await new CloudFormationClient(yard.settings()).send(new GetTemplateCommand({ StackName }))).TemplateBody;
}

/** A slow writer's burst may be seen as more than one save. */
async function untilItSays(dev, text) {
  while ((await dev.next()).outputs.Said !== text);
}

test('saves by rename, through a link and in a burst are all deployed, comments too', async () => {
  const real = yard.write('elsewhere/real.yaml', saying('one'));
  symlinkSync(real, join(yard.folder, 'saves.yaml'));
  const dev = startDev(yard, ['saves.yaml']);
  expect(await dev.next()).toMatchObject({ status: 'CREATE_COMPLETE', outputs: { Said: 'one' } });

  for (const text of ['two', 'six']) {
    renameSync(yard.write('elsewhere/draft', saying(text)), real);
    expect(await dev.next()).toMatchObject({
      outputs: { Said: text },
      stderr: expect.stringContaining('Saved: saves'),
    });
  }
  for (const text of ['a', 'b', 'c']) yard.write('saves.yaml', saying(text));
  await untilItSays(dev, 'c');

  yard.write('saves.yaml', `# Just a comment\n${saying('c')}`);
  const { stderr } = await dev.next();
  expect(await storedTemplate('saves')).toBe(`# Just a comment\n${saying('c')}`);
  expect(stderr).not.toContain('warning:');

  yard.write('saves.yaml', `# Just a comment\n${saying('c')}`);
  expect(await dev.printed('Watching for a save')).toContain('It is as it was last deployed.');
});

test('a save that does not parse, or takes the file away, is reported and the watch goes on', async () => {
  const file = yard.write('typo.yaml', 'Resources: [');
  const dev = startDev(yard, [file]);
  expect(await dev.next()).toMatchObject({ status: null, diagnosis: [{ file }] });
  yard.write('typo.yaml', saying('one'));
  expect(await dev.next()).toMatchObject({ status: 'CREATE_COMPLETE', diagnosis: [] });

  yard.write('typo.yaml', saying('!Ref Nothing'));
  expect(await dev.next()).toMatchObject({ status: 'CREATE_COMPLETE', diagnosis: [{ file, line: 4 }] });
  rmSync(file);
  expect(await dev.printed('Watching for a save')).toMatch(/error: Cannot read .*typo\.yaml: there is no such file/);
  yard.write('typo.yaml', saying('two'));
  expect(await dev.next()).toMatchObject({ outputs: { Said: 'two' }, diagnosis: [] });
});

test('a child is watched from when it is named, even before it exists', async () => {
  const dev = startDev(yard, [yard.write('family.yaml', saying('alone'))]);
  await dev.next();
  yard.write('family.yaml', NESTING);
  expect(await dev.next()).toMatchObject({ status: 'UPDATE_FAILED', diagnosis: [{ resource: 'Child' }] });

  const child = yard.write('parts/child.yaml', saying('born'));
  expect(await dev.next()).toMatchObject({ status: 'UPDATE_COMPLETE', outputs: { Said: 'born' } });
  yard.write('parts/child.yaml', saying('"unclosed'));
  expect(await dev.next()).toMatchObject({ status: 'UPDATE_COMPLETE', diagnosis: [{ file: child }] });
  yard.write('parts/child.yaml', saying('grown'));
  expect((await dev.next()).outputs).toEqual({ Said: 'grown' });
});

test('a save during a deployment follows it, and r cuts one short', async () => {
  const dev = startDev(yard, [yard.write('slow.yaml', awaiting('one', 'Gate'))]);
  await dev.printed('Gate  AWS::CloudFormation::WaitCondition  CREATE_IN_PROGRESS');
  yard.write('slow.yaml', awaiting('two', 'Gate'));
  await dev.printed('A save waits for this deployment');
  const signal = 'signal-resource --stack-name slow --logical-resource-id Gate --unique-id me --status SUCCESS';
  await yard.aws('cloudformation', ...signal.split(' '));
  expect((await dev.next()).outputs).toEqual({ Said: 'one' });
  expect((await dev.next()).outputs).toEqual({ Said: 'two' });

  yard.write('slow.yaml', awaiting('three', 'Never'));
  await dev.printed('Never  AWS::CloudFormation::WaitCondition  CREATE_IN_PROGRESS');
  yard.write('slow.yaml', saying('four'));
  dev.type('r');
  expect(await dev.next()).toMatchObject({ status: 'UPDATE_COMPLETE', outputs: { Said: 'four' } });

  yard.write('slow.yaml', awaiting('five', 'Never'));
  await dev.printed('Never  AWS::CloudFormation::WaitCondition  CREATE_IN_PROGRESS');
  expect(await dev.interrupt()).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('slow stays, in UPDATE_IN_PROGRESS, and carries on.'),
  });
});

test('an edited default and the parameters file take effect, and a value that was chosen earlier stays', async () => {
  const template = (colour, size) => `Parameters:
  Colour: { Type: String, Default: ${colour} }
  Size: { Type: String, Default: ${size} }
  Shape: { Type: String }
${saying('!Sub "${Colour} ${Size} ${Shape}"')}`;
  await yard.up(yard.write('values.yaml', template('red', 'small')), '-p', 'Size=huge', '-p', 'Shape=round');
  const dev = startDev(yard, ['values.yaml', '--parameters', yard.write('values.json', { Shape: 'flat' })]);
  expect((await dev.next()).outputs.Said).toBe('red huge flat');
  yard.write('values.yaml', template('blue', 'tiny'));
  expect((await dev.next()).outputs.Said).toBe('blue huge flat');
  yard.write('values.json', { Shape: 'long' });
  expect((await dev.next()).outputs.Said).toBe('blue huge long');
});

test('a change that replaces a resource is an update like any other', async () => {
  const queue = (QueueName) => ({ Resources: { Queue: { Type: 'AWS::SQS::Queue', Properties: { QueueName } } } });
  const dev = startDev(yard, [yard.write('queue.json', queue('before'))]);
  await dev.next();
  yard.write('queue.json', queue('after'));
  expect(await dev.next()).toMatchObject({
    status: 'UPDATE_COMPLETE',
    stderr: expect.stringContaining('DELETE_COMPLETE'),
  });
});

test('a template that is not there at the start is a usage error', async () => {
  expect(await yard.cli(['dev', 'absent.yaml'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no such file'),
  });
});
