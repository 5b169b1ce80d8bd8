import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Home } from '../../src/lib/home.ts';
import { oneInstance } from '../support/guest-templates.ts';
import { run, startStackyard } from '../support/stackyard.ts';

const IMAGE = 'ami-0123456789abcdef0';
/** The disk is kept for the next run. */
const DISK = join(new Home().cacheFolder, 'tests', 'debian-12.qcow2');
const SIGNAL = `curl -fsS -X PUT -H Content-Type: --data-binary '{"Status":"SUCCESS","UniqueId":"1","Data":"'$(uname -r)'"}' '\${Handle}'`;

let yard;
beforeAll(async () => {
  mkdirSync(dirname(DISK), { recursive: true });
  if (!existsSync(DISK)) expect(await run('test/machines/debian-disk.sh', [DISK])).toMatchObject({ code: 0 });
  yard = await startStackyard('--image', `${IMAGE}=${DISK}`);
});
afterAll(() => yard.dispose());

function waitingFor(name, script) {
  const template = oneInstance(`#!/bin/bash -e\n${script}\n${SIGNAL}\n`, { image: IMAGE, ports: [18095] });
  template.Resources.Box.Properties.MetadataOptions = { HttpTokens: 'required' };
  template.Resources.Handle = { Type: 'AWS::CloudFormation::WaitConditionHandle' };
  const Properties = { Handle: { Ref: 'Handle' }, Timeout: '300' };
  template.Resources.Wait = { Type: 'AWS::CloudFormation::WaitCondition', Properties };
  template.Outputs = {
    data: { Value: { 'Fn::GetAtt': 'Wait.Data' } },
    ip: { Value: { 'Fn::GetAtt': 'Box.PublicIp' } },
  };
  return yard.write(`${name}.json`, template);
}

test.concurrent('a stock cloud image boots its own kernel, trusts our endpoints and serves a page', async () => {
  const script =
    'hostname > /srv/index.html\nsystemd-run python3 -m http.server -d /srv 18095\nuntil curl -s localhost:18095; do sleep 1; done';
  const created = await yard.up(waitingFor('stock', script));
  expect(created, created.stderr).toMatchObject({
    code: 0,
    outputs: { data: expect.stringContaining('-cloud-amd64') },
  });
  expect(await (await fetch(`http://${created.outputs.ip}:18095/`)).text()).toMatch(/^ip-172-31-/);
  const { stdout } = await yard.sh(
    'stock/Box',
    'grep -o BOOT_IMAGE /proc/cmdline; cloud-id; df -BG --output=size / | tail -1',
  );
  expect(stdout.trim().split(/\s+/)).toEqual(['BOOT_IMAGE', 'aws', '8G']);
});

test.concurrent('why names the line that failed on it', async () => {
  const { diagnosis } = await yard.up(waitingFor('broken', 'echo fine\ncp /srv/absent /srv/copy'));
  expect(diagnosis).toMatchObject([
    {
      cause: 'user-data-failed',
      message: expect.stringContaining('line 3'),
      output: expect.stringContaining('/srv/absent'),
    },
  ]);
});
