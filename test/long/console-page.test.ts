// The console in Chromium, against a server that boots nothing.
import { chmodSync, readFileSync } from 'node:fs';
import { CloudFormationClient, GetTemplateCommand } from '@aws-sdk/client-cloudformation';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { follow, go, launchBrowser, openConsole, openPage, press, status } from '../console/browser.ts';
import { manyResources, SECRET } from '../console/templates.ts';
import { startStackyard } from '../support/stackyard.ts';

/** Stores its parameters where a test can read them. A `Delay` above 900 fails it. */
const VAULT = `Parameters:
  Password: { Type: String, NoEcho: true, Default: the-default-password }
  Size: { Type: String, Default: small }
  Delay: { Type: Number, Default: 0 }
Resources:
  Stored:
    Type: AWS::SSM::Parameter
    Properties: { Name: !Sub "/\${AWS::StackName}", Type: String, Value: !Sub "\${Password} \${Size}" }
  Queue:
    Type: AWS::SQS::Queue
    Properties: { DelaySeconds: !Ref Delay }
`;
const OTHER = `Description: Something else
Parameters:
  Size:
    Type: String
    Default: medium
Resources:
  Topic:
    Type: AWS::SNS::Topic
`;
const SOON = { timeout: 30_000 };

let yard, browser, page, problems, received;
const printLink = async () => (await yard.cli(['console', '--print'])).stdout.trim();
beforeAll(async () => {
  [yard, browser] = await Promise.all([startStackyard('--no-boot'), launchBrowser()]);
  ({ page, problems, received } = await openConsole(browser, await printLink()));
  page.setDefaultTimeout(SOON.timeout);
});
afterEach(async () => {
  expect(received.splice(0).join()).not.toContain(SECRET);
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain(SECRET);
  expect(problems.splice(0)).toEqual([]);
});
afterAll(async () => {
  await browser?.close();
  await yard?.dispose();
});

const field = (name) => page.getByLabel(name, { exact: true });
const editor = () => page.getByRole('textbox', { name: 'Template' });
const shows = (name, value) => expect.poll(() => field(name).inputValue(), SOON).toBe(value);
const choose = (files) =>
  page
    .locator('input[type=file]')
    .setInputFiles(Object.entries(files).map(([name, text]) => ({ name, mimeType: '', buffer: Buffer.from(text) })));
const stored = async (name) =>
  (await new SSMClient(yard.settings()).send(new GetParameterCommand({ Name: `/${name}` }))).Parameter.Value;
const templateOf = async (StackName) =>
  (await new CloudFormationClient(yard.settings()).send(new GetTemplateCommand({ StackName }))).TemplateBody;
const upVault = (name, ...flags) => yard.up(yard.write(`${name}.yaml`, VAULT), '-p', `Password=${SECRET}`, ...flags);

async function startAfresh(files) {
  await go(page, '/deploy');
  await page.reload();
  await choose(files);
  await expect.poll(() => field('Stack name').inputValue(), SOON).not.toBe('');
}
async function deployAgain(name) {
  await go(page, `/stacks/us-east-1/${name}`);
  await follow(page, 'Deploy again');
  await editor().waitFor();
}
/** Previews the form, sends it, and gives the status that the stack ends in. */
async function deploy(name) {
  await press(page, 'Preview the changes');
  await page.getByRole('button', { name: new RegExp(`^(Create|Update) ${name}`) }).click();
  await page.getByRole('link', { name: 'Deploy again' }).waitFor();
  return (await yard.settled(name)).StackStatus;
}

describe('Deploy again', () => {
  test('keeps the password of a create that failed, and not the Default', async () => {
    await startAfresh({ 'first.yaml': VAULT });
    await field('Password').fill(SECRET);
    await field('Delay').fill('9999');
    expect(await deploy('first')).toBe('ROLLBACK_COMPLETE');
    await deployAgain('first');
    await shows('Delay', '9999');
    await shows('Password', '');
    expect(await field('Password').getAttribute('placeholder')).toContain('keep the value last tried');
    await field('Delay').fill('1');
    expect(await deploy('first')).toBe('CREATE_COMPLETE');
    expect(await stored('first')).toBe(`${SECRET} small`);
  });

  test('has the values of an update that was rolled back, and the choice of rollback', async () => {
    await upVault('undone');
    await upVault('undone', '-p', `Password=new-${SECRET}`, '-p', 'Size=large', '-p', 'Delay=9999');
    expect(await stored('undone')).toBe(`${SECRET} small`);
    await deployAgain('undone');
    await shows('Size', 'large');
    await page.getByLabel('Turn rollback off').check();
    expect(await deploy('undone')).toBe('UPDATE_FAILED');
    await deployAgain('undone');
    expect(await page.getByLabel('Turn rollback off').isChecked()).toBe(true);
    await field('Delay').fill('1');
    expect(await deploy('undone')).toBe('UPDATE_COMPLETE');
    expect(await stored('undone')).toBe(`new-${SECRET} large`);
  });

  test('edits a template that spells a secret out, and deploys it whole', async () => {
    const template = `Description: Uses /srv/${SECRET}/\n${VAULT}`;
    await yard.up(yard.write('spelt.yaml', template), '-p', `Password=${SECRET}`);
    await deployAgain('spelt');
    await page.getByText(/Uses \/srv\/«secret \w+»\//).waitFor();
    await editor().press('Control+End');
    await page.keyboard.insertText('  Topic: { Type: AWS::SNS::Topic }\n');
    expect(await deploy('spelt')).toBe('UPDATE_COMPLETE');
    expect(await templateOf('spelt')).toBe(`${template}  Topic: { Type: AWS::SNS::Topic }\n`);
  });

  test('asks for the password of a stack that was deleted', async () => {
    await upVault('gone', '-p', 'Size=large');
    await yard.cli(['down', 'gone']);
    await deployAgain('gone');
    await page.getByText('The value of Password was erased').waitFor();
    await press(page, 'Preview the changes');
    await status(page, 'would be refused');
    await press(page, 'Back');
    await field('Password').fill(`new-${SECRET}`);
    expect(await deploy('gone')).toBe('CREATE_COMPLETE');
    expect(await stored('gone')).toBe(`new-${SECRET} large`);
  });

  test('keeps its values under another name', async () => {
    await upVault('original', '-p', 'Size=large');
    await deployAgain('original');
    await field('Stack name').fill('copy');
    expect(await deploy('copy')).toBe('CREATE_COMPLETE');
    expect(await stored('copy')).toBe(`${SECRET} large`);
  });

  test('resumes a draft, but lets neither that nor an open form override a newer deployment', async () => {
    await upVault('raced');
    await deployAgain('raced');
    await field('Size').fill('drafted');
    await deployAgain('raced');
    await page.getByText('changes that you left earlier').waitFor();
    await shows('Size', 'drafted');
    await go(page, '/');
    await upVault('raced', '-p', 'Size=newer');
    await deployAgain('raced');
    await shows('Size', 'newer');

    await field('Delay').fill('2');
    await press(page, 'Preview the changes');
    await status(page, 'no faults found');
    await upVault('raced', '-p', 'Size=newest');
    await press(page, 'Update raced');
    await page.getByText('raced has been deployed again since').waitFor();
    await press(page, 'Start over');
    await shows('Size', 'newest');
    await shows('Delay', '0');
  });
});

describe('the form', () => {
  test('carries no values into another template, whether chosen or pasted, but keeps them for a revision', async () => {
    await startAfresh({ 'one.yaml': VAULT });
    await field('Size').fill('typed');
    await choose({ 'one.yaml': `${VAULT}  Topic: { Type: AWS::SNS::Topic }\r\n` });
    await page.getByText('AWS::SNS::Topic').waitFor();
    await shows('Size', 'typed');
    await editor().fill(OTHER);
    await shows('Size', 'medium');
    await press(page, 'Bring them back');
    await shows('Size', 'typed');
    await choose({ 'two.yaml': VAULT });
    await shows('Stack name', 'two');
    await shows('Size', 'small');
  });

  test('replaces the template of a stack that exists only when told to, twice', async () => {
    await upVault('shop');
    await startAfresh({ 'shop.yaml': OTHER });
    await press(page, 'Preview the changes');
    await status(page, 'would be refused');
    await press(page, 'Update that stack instead');
    await shows('Size', 'small');
    await press(page, 'Preview the changes');
    await press(page, 'Update shop');
    expect(await stored('shop')).toBe(`${SECRET} small`);
    await page.getByLabel(/Remove or replace Queue, Stored/).check();
    await press(page, 'Update shop');
    await status(page, 'Update complete');
    expect(await templateOf('shop')).toBe(OTHER);
  });

  test("keeps a Default's line breaks when it is edited", async () => {
    await startAfresh({ 'lines.yaml': VAULT.replace('Default: small', 'Default: "one\\ntwo"') });
    await field('Size').press('Control+End');
    await page.keyboard.type('!');
    await field('Password').fill('pw');
    expect(await deploy('lines')).toBe('CREATE_COMPLETE');
    expect(await stored('lines')).toBe('pw one\ntwo!');
  });

  test('finds the root of nested files, lets it be chosen, and replaces one file', async () => {
    const child = '# Nested in tree.yaml\nResources:\n  Queue: { Type: AWS::SQS::Queue }\n';
    const parent = 'Resources:\n  Leaf: { Type: AWS::CloudFormation::Stack, Properties: { TemplateURL: leaf.yaml } }\n';
    await startAfresh({ 'leaf.yaml': child, 'tree.yaml': parent });
    await shows('Root', '/tree.yaml');
    await field('Root').selectOption('leaf.yaml');
    await shows('Stack name', 'leaf');
    await field('Root').selectOption('tree.yaml');
    expect(await deploy('tree')).toBe('CREATE_COMPLETE');
    await deployAgain('tree');
    await choose({ 'leaf.yaml': `${child}  Topic: { Type: AWS::SNS::Topic }\n` });
    await shows('Showing', '/leaf.yaml');
    await shows('Root', '/tree.yaml');
    await press(page, 'Preview the changes');
    await page.getByText('Leaf/Topic').waitFor();
  });

  test.each([
    ['a missing value', 'Parameters:\n  Needed: { Type: String }\n', 'Needed has no Default'],
    [
      'a missing SSM parameter',
      'Parameters:\n  Read: { Type: AWS::SSM::Parameter::Value<String>, Default: /absent }\n',
      'has none called "/absent"',
    ],
    ['a placeholder from another form', 'Description: «secret 012abc»\n', 'stands for no secret'],
  ])('previews the refusal of %s', async (_, start, message) => {
    await startAfresh({ 'refused.yaml': `${start}Resources:\n  Queue: { Type: AWS::SQS::Queue }\n` });
    await press(page, 'Preview the changes');
    await status(page, 'would be refused');
    await page.getByText(message).waitFor();
    expect(await page.getByRole('button', { name: 'Create refused' }).isDisabled()).toBe(true);
  });

  test('keeps what is typed while a chosen file is being read', async () => {
    await go(page, '/deploy');
    await page.reload();
    await page.evaluate(() => {
      const released = new Promise((resolve) => (globalThis.release = resolve));
      File.prototype.arrayBuffer = function () {
        return released.then(() => Blob.prototype.arrayBuffer.call(this));
      };
    });
    await choose({ 'slow.yaml': OTHER });
    await field('Region').fill('eu-west-1');
    await page.evaluate(() => globalThis.release());
    await shows('Stack name', 'slow');
    expect(await field('Region').inputValue()).toBe('eu-west-1');
  });

  test('warns of a region that AWS does not have', async () => {
    await startAfresh({ 'elsewhere.yaml': OTHER });
    await field('Region').fill('us-esat-1');
    await page.getByText('knows no AWS region us-esat-1').waitFor();
    await status(page, '1 warning');
  });
});

test('a deletion that is cancelled is shown as an error', async () => {
  const Resources = { Queue: { Type: 'AWS::SQS::Queue' } };
  await yard.up(yard.write('giver.json', { Resources, Outputs: { Out: { Value: 'x', Export: { Name: 'given' } } } }));
  await yard.up(yard.write('taker.json', { Resources, Outputs: { In: { Value: { 'Fn::ImportValue': 'given' } } } }));
  await go(page, '/stacks/us-east-1/giver');
  await press(page, 'Delete');
  await press(page, 'Delete the stack');
  expect(await page.getByRole('dialog').getByRole('alert').textContent()).toMatch(/^Delete canceled.*in use by taker/);
  await press(page, 'Cancel');
});

test.each([1360, 360])('a long name leaves every button whole and on a screen %i wide', async (width) => {
  const name = `w${width}`.padEnd(128, 'x');
  const misplaced = () =>
    page.locator('.button:visible, .brand').evaluateAll((all) =>
      all
        .filter((each) => {
          const { left, right, bottom } = each.getBoundingClientRect();
          const isCut = each.scrollWidth > each.clientWidth && !each.matches('.clipped');
          return isCut || left < 0 || right > innerWidth || bottom > innerHeight;
        })
        .map((each) => each.textContent),
    );
  await page.setViewportSize({ width, height: 740 });
  await startAfresh({ 'long.yaml': OTHER });
  await field('Stack name').fill(name);
  await press(page, 'Preview the changes');
  await status(page, 'no faults found');
  expect(await misplaced()).toEqual([]);
  await press(page, `Create ${name}`);
  await status(page, 'Create complete');
  await press(page, 'Delete');
  expect(await misplaced()).toEqual([]);
  await press(page, 'Cancel');
  await page.setViewportSize({ width: 1360, height: 800 });
});

test('500 resources are drawn, and can be searched', async () => {
  await yard.up(yard.write('many.json', manyResources(500)));
  await go(page, '/stacks/us-east-1/many');
  await expect.poll(() => page.locator('.node.good').count(), SOON).toBe(500);
  await follow(page, 'Resources 500');
  await page.getByRole('searchbox').fill('handle499');
  expect(await page.getByRole('row').count()).toBe(2);
});

test("the link on a browser's command line opens the console once, and a guessed one never", async () => {
  const env = { ...yard.env, BROWSER: yard.write('browser', '#!/bin/sh\necho "$1" > opened\n') };
  chmodSync(env.BROWSER, 0o755);
  await yard.cli(['console'], { env });
  const link = await vi.waitFor(() => /(.+)\n/.exec(readFileSync(`${yard.folder}/opened`, 'utf8'))[1], SOON);
  const first = (await openConsole(browser, link)).page;
  await first.reload();
  await first.getByText('--no-boot: instances are only records').waitFor();
  expect(first.url()).not.toContain('token');
  await first.close();
  for (const refused of [link, link.replace(/#.*/, '#token=guess')]) {
    const stranger = (await openPage(browser, refused)).page;
    await stranger.getByText('Open the console from your terminal').waitFor();
    await stranger.close();
  }
});

test('an open form says when the server is gone, and after a restart deploys what it held', async () => {
  const template = `Description: Uses /srv/${SECRET}/\n${VAULT}`;
  await yard.up(yard.write('lasting.yaml', template), '-p', `Password=${SECRET}`);
  await deployAgain('lasting');
  await field('Size').fill('typed');
  await yard.cli(['stop']);
  await page.getByRole('alert').getByText('The server does not answer').waitFor();
  await yard.serve('--no-boot');
  await page.getByText('Open the console from your terminal').waitFor();
  await (await page.context().newPage()).goto(await printLink());
  await shows('Size', 'typed');
  expect(await deploy('lasting')).toBe('UPDATE_COMPLETE');
  expect(await stored('lasting')).toBe(`${SECRET} typed`);
  expect(await templateOf('lasting')).toBe(template);
  expect(problems.splice(0).filter((problem) => !problem.startsWith('Failed to load resource'))).toEqual([]);
});
