import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { example, lineOf } from '../support/examples.ts';
import { run, scratchStackyard } from '../support/stackyard.ts';

// As long as the template allows its two instances.
vi.setConfig({ testTimeout: 40 * 60_000 });

const TEMPLATE = example('puppet/template.yaml');
const yard = scratchStackyard();

beforeAll(async () => {
  const downloads = join(yard.folder, 'downloads');
  const made = await run(example('puppet/make-downloads.sh'), [downloads]);
  expect(made.code, made.stderr).toBe(0);
  await yard.serve('--mirror', `https://downloads.example.com/=${downloads}`);
});
afterAll(() => yard.dispose());

test('in ascending order the server starts, and an agent enrols by its private name and applies the manifest', async () => {
  const result = await yard.up(TEMPLATE, '--name', 'puppet');
  expect(result, result.stderr).toMatchObject({ code: 0, status: 'CREATE_COMPLETE', diagnosis: [] });
  expect(result.outputs.AgentName).toMatch(/^ip-[\d-]+\.ec2\.internal$/);

  const applied = await yard.sh('puppet/Agent', 'cat /etc/banner /etc/enrolled-as');
  expect(applied.stdout).toBe(`*** Managed by Puppet ***\n${result.outputs.AgentName}\n`);
  const files = await yard.sh('puppet/Server', 'cd /etc/puppet; stat -c "%a %U:%G" autosign.conf manifests/site.pp');
  expect(files.stdout).toBe('644 root:wheel\n644 root:wheel\n');
});

test('in descending order it fails at the first command that needs the other config', async () => {
  const result = await yard.up(TEMPLATE, '--name', 'backwards', '-p', 'ConfigSet=descending');
  expect(result).toMatchObject({ code: 1, status: 'ROLLBACK_COMPLETE' });
  expect(result.diagnosis).toMatchObject([
    {
      resource: 'Server',
      file: TEMPLATE,
      line: lineOf(TEMPLATE, '2_write_banner'),
      output: expect.stringContaining('/usr/local/bin/banner: No such file or directory'),
    },
  ]);
});
