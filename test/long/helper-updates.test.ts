import { afterAll, beforeAll, expect, test } from 'vitest';
import { lineOf } from '../support/examples.ts';
import { AWAITS_SIGNAL, BOX, oneInstance } from '../support/guest-templates.ts';
import { scratchStackyard } from '../support/stackyard.ts';

const yard = scratchStackyard();
beforeAll(async () => {
  await yard.serve();
});
afterAll(() => yard.dispose());

/** An instance whose cfn-hup applies each change of its Init. */
function watched(commands) {
  const hook = `[apply]\ntriggers=post.update\npath=Resources.Box.Metadata\naction=cfn-init ${BOX}`;
  const files = {
    '/etc/cfn/cfn-hup.conf': { content: { 'Fn::Sub': '[main]\nstack=${AWS::StackId}' } },
    '/etc/cfn/hooks.conf': { content: { 'Fn::Sub': hook } },
  };
  const services = { systemd: { 'cfn-hup': { ensureRunning: true } } };
  return oneInstance(`#!/bin/sh\ncfn-init ${BOX}\ncfn-signal -e $? ${BOX}\n`, {
    ...AWAITS_SIGNAL,
    Metadata: { 'AWS::CloudFormation::Init': { config: { files, commands, services } } },
  });
}

test.concurrent("up gives the helpers' warnings and failures, from the boot and from cfn-hup's hooks", async () => {
  const up = (commands) => yard.up(yard.write('watched.json', watched(commands)));
  const binary = { binary: { command: String.raw`printf '\377'` } };
  const notPortable = expect.stringMatching(/^Box: .*not valid UTF-8.*AWS/);

  const created = await up(binary);
  expect(created, created.stderr).toMatchObject({ code: 0, warnings: expect.arrayContaining([notPortable]) });
  expect(created.stderr).toMatch(/^warning: Box: .*not valid UTF-8/m);

  const updated = await up({ ...binary, slow: { command: 'sleep 1; echo done >/srv/slow' } });
  expect(updated).toMatchObject({ code: 0, warnings: expect.arrayContaining([notPortable]) });
  expect(updated.stderr).toContain('command slow');
  expect((await yard.sh('watched/Box', 'cat /srv/slow')).stdout).toBe('done\n');

  const broken = await up({ migrate: { command: 'exit 7' } });
  expect(broken).toMatchObject({
    code: 1,
    status: 'UPDATE_COMPLETE',
    diagnosis: [{ cause: 'command-failed', line: lineOf(`${yard.folder}/watched.json`, '"migrate"') }],
    warnings: expect.arrayContaining([expect.stringContaining('hook apply exited with 1')]),
  });
});

test.concurrent('up follows a hook that restarts cfn-hup, and says if it never ends', async () => {
  const up = (commands) => yard.up(yard.write('restarted.json', watched(commands)));
  const restartThen = (mark, command) => ({
    '1-restart': { command: 'systemctl restart cfn-hup', test: `mkdir /srv/${mark}` },
    '2-then': { command },
  });
  const unfinished = ({ warnings }) => warnings.filter((warning) => warning.includes('fully applied'));
  expect(await up({})).toMatchObject({ code: 0 });

  const resumed = await up(restartThen('first', 'sleep 1; echo done >/srv/resumed'));
  expect(resumed.code, resumed.stderr).toBe(0);
  expect(unfinished(resumed)).toEqual([]);
  expect((await yard.sh('restarted/Box', 'cat /srv/resumed')).stdout).toBe('done\n');

  expect(await up(restartThen('second', 'exit 7'))).toMatchObject({
    code: 1,
    diagnosis: [{ cause: 'command-failed', line: lineOf(`${yard.folder}/restarted.json`, '"2-then"') }],
  });

  // Without this, systemd would give up on the unit after five starts, if they came fast enough.
  const unlimited = '[Unit]\nStartLimitIntervalSec=0\n';
  const dropIn = '/etc/systemd/system/cfn-hup.service.d';
  await yard.sh('restarted/Box', `mkdir ${dropIn}; echo '${unlimited}' >${dropIn}/limit.conf; systemctl daemon-reload`);
  const endless = await up({ restart: { command: 'systemctl restart cfn-hup' } });
  expect(endless.code, endless.stderr).toBe(0);
  expect(unfinished(endless)).toEqual([expect.stringMatching(/^Box: A hook restarts cfn-hup each time/)]);
});

test.concurrent('up says so if a hook stops cfn-hup', async () => {
  const up = (commands) => yard.up(yard.write('stopped.json', watched(commands)));
  expect(await up({})).toMatchObject({ code: 0 });
  expect(await up({ stop: { command: 'systemctl stop cfn-hup' } })).toMatchObject({
    code: 0,
    warnings: expect.arrayContaining([expect.stringMatching(/^Box: cfn-hup stopped while a hook ran/)]),
  });
});

test.concurrent('up waits for a replacement whose wait condition was met by the instance before it', async () => {
  const template = oneInstance("#!/bin/sh\nsleep 1; touch /srv/ready; cfn-signal '${Handle}'\n");
  template.Resources.Handle = { Type: 'AWS::CloudFormation::WaitConditionHandle' };
  template.Resources.Wait = {
    Type: 'AWS::CloudFormation::WaitCondition',
    Properties: { Handle: { Ref: 'Handle' }, Timeout: 300 },
  };
  for (const zone of ['us-east-1a', 'us-east-1b']) {
    template.Resources.Box.Properties.AvailabilityZone = zone;
    const result = await yard.up(yard.write('replaced.json', template));
    expect(result.code, result.stderr).toBe(0);
    expect(await yard.sh('replaced/Box', 'test -e /srv/ready')).toMatchObject({ code: 0 });
  }
});
