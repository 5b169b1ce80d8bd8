import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startDev } from '../support/dev.ts';
import { AWAITS_SIGNAL, BOX, oneInstance, STAND_IN } from '../support/guest-templates.ts';
import { startStackyard } from '../support/stackyard.ts';

let yard;
beforeAll(async () => {
  yard = await startStackyard();
});
afterAll(() => yard.dispose());

const read = async (target, file) => (await yard.sh(target, `cat ${file}`)).stdout;
const withInit = (config) => ({ Metadata: { 'AWS::CloudFormation::Init': { config } } });
const script = (text) => ({ 'Fn::Base64': { 'Fn::Sub': `#!/bin/bash\n${text}\n` } });

test('dev takes over from up, and judges a fresh guest by its signal to a wait handle', async () => {
  function waited(command) {
    const template = oneInstance(`#!/bin/bash\n${command}\ncfn-signal -e $? '\${Handle}'\n`);
    template.Resources.Handle = { Type: 'AWS::CloudFormation::WaitConditionHandle' };
    const Properties = { Handle: { Ref: 'Handle' }, Timeout: '600' };
    template.Resources.Wait = { Type: 'AWS::CloudFormation::WaitCondition', Properties };
    return yard.write('waited.json', template);
  }
  await yard.up(waited('echo first > /srv/mark'));
  await yard.up(waited('echo second > /srv/mark'));
  const dev = startDev(yard, ['waited.json']);
  expect((await dev.next()).diagnosis).toEqual([]);
  expect(await read('waited', '/srv/mark')).toBe('second\n');

  waited('cp /srv/absent /srv/mark');
  expect((await dev.next()).diagnosis).toMatchObject([{ cause: 'user-data-failed' }]);
  dev.type('r');
  expect(await dev.next()).toMatchObject({
    diagnosis: [{ cause: 'user-data-failed' }],
    stderr: expect.stringContaining('you asked for one'),
  });
});

test('fresh guests boot in the order of their dependencies, and a fix to Init finishes a failed bootstrap', async () => {
  function pair(version, command) {
    const box = (name, pause) => ({
      Type: 'AWS::EC2::Instance',
      ...AWAITS_SIGNAL,
      ...withInit({ commands: { only: { command } } }),
      Properties: {
        ImageId: STAND_IN,
        UserData: script(
          `set -e # ${version}\nsleep ${pause}\ncfn-init ${BOX}\ndate +%s%N > /srv/done\ncfn-signal ${BOX}`.replaceAll(
            'Box',
            name,
          ),
        ),
      },
    });
    yard.write('pair.json', { Resources: { Web: { ...box('Web', 0), DependsOn: 'Data' }, Data: box('Data', 4) } });
  }
  pair(1, 'true');
  const dev = startDev(yard, ['pair.json']);
  await dev.next();
  pair(2, 'false');
  const failed = await dev.next();
  expect(failed.diagnosis).toMatchObject([{ resource: 'Data', cause: 'command-failed' }]);
  expect(failed.stderr).not.toContain('Web gets');

  pair(2, 'true');
  expect(await dev.next()).toMatchObject({
    diagnosis: [],
    stderr: expect.stringContaining('its bootstrap had failed'),
  });
  expect(BigInt(await read('pair/Web', '/srv/done'))).toBeGreaterThan(BigInt(await read('pair/Data', '/srv/done')));
});

test("a group's members start warm, and follow the Init and the user data of their launch template", async () => {
  function fleet(page, mark) {
    const UserData = script(
      `type -P tree > /srv/mark; echo ${mark} >> /srv/mark\ncfn-init ${BOX}\ncfn-signal -e $? ${BOX.replace('Box', 'Fleet')}`,
    );
    const Box = {
      Type: 'AWS::EC2::LaunchTemplate',
      ...withInit({ packages: { yum: { tree: [] } }, files: { '/srv/page': { content: page } } }),
      Properties: { LaunchTemplateData: { ImageId: STAND_IN, InstanceType: 't3.micro', UserData } },
    };
    const LaunchTemplate = {
      LaunchTemplateId: { Ref: 'Box' },
      Version: { 'Fn::GetAtt': ['Box', 'LatestVersionNumber'] },
    };
    const Fleet = {
      Type: 'AWS::AutoScaling::AutoScalingGroup',
      CreationPolicy: { ResourceSignal: { Count: 2, Timeout: 'PT10M' } },
      Properties: { MinSize: '2', MaxSize: '2', AvailabilityZones: { 'Fn::GetAZs': '' }, LaunchTemplate },
    };
    yard.write('fleet.json', { Resources: { Box, Fleet } });
  }
  async function members() {
    const { instances } = JSON.parse((await yard.cli(['ls', '--json'])).stdout).find(({ name }) => name === 'fleet');
    return Promise.all(instances.map(async ({ id }) => [id, await read(id, '/srv/mark /srv/page')]));
  }
  fleet('one', 'old');
  const dev = startDev(yard, ['fleet.json', '--warm']);
  expect((await dev.next()).diagnosis).toEqual([]);
  const ids = (await members()).map(([id]) => id);
  expect(ids).toHaveLength(2);

  fleet('two', 'old');
  expect((await dev.next()).diagnosis).toEqual([]);
  expect(await members()).toEqual(ids.map((id) => [id, '/usr/bin/tree\nold\ntwo']));
  fleet('two', 'new');
  expect((await dev.next()).diagnosis).toEqual([]);
  expect(await members()).toEqual(ids.map((id) => [id, '/usr/bin/tree\nnew\ntwo']));
});

test('a rerun repeats neither a nested cfn-init nor a hook, and cfn-hup hears of other Metadata at once', async () => {
  function hooked(page, Other) {
    const init = {
      configSets: { default: ['outer'], inner: ['inner'] },
      outer: {
        files: {
          '/srv/page': { content: page },
          '/etc/cfn/cfn-hup.conf': { content: { 'Fn::Sub': '[main]\nstack=${AWS::StackId}\nregion=${AWS::Region}\n' } },
          '/etc/cfn/hooks.conf': {
            content: '[all]\ntriggers=post.update\npath=Resources.Box.Metadata\naction=echo hook >> /srv/runs\n',
          },
        },
        commands: { nest: { command: { 'Fn::Sub': `cfn-init ${BOX} -c inner` } } },
        services: { sysvinit: { 'cfn-hup': { ensureRunning: true } } },
      },
      inner: { commands: { note: { command: 'echo inner >> /srv/runs' } } },
    };
    const Metadata = { 'AWS::CloudFormation::Init': init, Other };
    const userData = `#!/bin/bash\ncfn-init ${BOX}\ncfn-signal -e $? ${BOX}\n`;
    yard.write('hooked.json', oneInstance(userData, { ...AWAITS_SIGNAL, Metadata }));
  }
  hooked('one', 'a');
  const dev = startDev(yard, ['hooked.json']);
  await dev.next();
  hooked('two', 'a');
  await dev.next();
  expect(await read('hooked', '/srv/runs')).toBe('inner\ninner\n');
  hooked('two', 'b');
  await dev.next();
  expect(await read('hooked', '/srv/runs')).toBe('inner\ninner\nhook\n');
});

test('without egress no warm image is built, and the guest starts as usual', async () => {
  const offline = await startStackyard('--egress', 'none');
  onTestFinished(() => offline.dispose());
  await yard.up(yard.write('plain.json', oneInstance('#!/bin/bash\n')));
  const packages = { yum: { [`never-built-${randomUUID()}`]: [] } };
  const file = offline.write(
    'cold.json',
    oneInstance(`#!/bin/bash\nfalse && cfn-init ${BOX}\ntrue\n`, withInit({ packages })),
  );
  const result = await offline.up(file, '--warm');
  expect(result).toMatchObject({ code: 0 });
  expect(result.warnings).toContainEqual(expect.stringMatching(/^Box: it did not start warm\. .*egress is `none`/));
});
