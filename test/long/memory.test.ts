import { afterAll, beforeAll, expect, test } from 'vitest';
import { AWAITS_SIGNAL, oneInstance } from '../support/guest-templates.ts';
import { startStackyard, until } from '../support/stackyard.ts';

let yard;
beforeAll(async () => {
  yard = await startStackyard();
});
afterAll(() => yard.dispose());

const TAKE_700_MIB = `python3 -c "b'x' * (700 << 20)"`;

function sized(InstanceType, userData, more) {
  const template = oneInstance(userData, { image: 'ami-12345678', ...more });
  const BlockDeviceMappings = [{ DeviceName: '/dev/xvda', Ebs: { VolumeSize: 2 } }];
  Object.assign(template.Resources.Box.Properties, { InstanceType, BlockDeviceMappings });
  return template;
}

test('a build that dies on a t3.nano dies here, while files larger than the memory do no harm', async () => {
  const userData = `#!/bin/bash -e\nhead -c 600M /dev/zero >/srv/file; cat /srv/file >/dev/null\n${TAKE_700_MIB}\n`;
  const { diagnosis } = await yard.up(yard.write('build.json', sized('t3.nano', userData, AWAITS_SIGNAL)));
  expect(diagnosis).toMatchObject([
    { cause: 'out-of-memory', message: expect.stringMatching(/its line 3.*t3\.nano has 0\.5 GiB/) },
  ]);
});

test('a new type brings its memory, and a guest whose files outgrow its disk is stopped', async () => {
  const total = async () => (await yard.sh('sized', "free -m | awk '/Mem/ { print $2 }'")).stdout;
  expect((await yard.up(yard.write('sized.json', sized('t3.nano', '#!/bin/sh\n')))).code).toBe(0);
  expect(await total()).toBe('512\n');
  expect((await yard.up(yard.write('sized.json', sized('t3.micro', '#!/bin/sh\n')))).code).toBe(0);
  await until(async () => expect(await total()).toBe('1024\n'), 60_000);
  expect((await yard.sh('sized', TAKE_700_MIB)).code).toBe(0);

  expect((await yard.sh('sized', 'fallocate -l 3G /srv/one')).code).not.toBe(0);
  await yard.sh('sized', 'fallocate -l 1500M /srv/one; fallocate -l 1500M /srv/two');
  const why = async () => JSON.parse((await yard.cli(['why', 'sized', '--json'])).stdout).diagnosis;
  await until(async () => expect(await why()).toMatchObject([{ message: expect.stringContaining('outgrew') }]), 60_000);
});
