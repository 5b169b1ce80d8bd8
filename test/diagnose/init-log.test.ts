import { expect, test } from 'vitest';
import { diagnoseBootstrap } from '../../src/diagnose/causes/bootstrap.ts';
import { withLoggedStep } from '../../src/diagnose/causes/init-log.ts';

const logged = (...lines) => lines.map((line) => `2025-01-02 03:04:05,678 ${line}\n`).join('');
const STARTING = '[INFO] -----------------------Starting build-----------------------';
const failing = (message) => `[ERROR] Error encountered during build of app: ${message}`;
const INIT = ['Resources', 'Box', 'Metadata', 'AWS::CloudFormation::Init', 'app'];

function diagnose(main, commands = '') {
  const facts = {
    logicalId: 'Box',
    userData: '#!/bin/bash\ncfn-init -r Box\ncfn-signal -e $?',
    userDataOutput: '',
    wait: 'failed',
    events: [
      { kind: 'cloud-init', state: 'started', at: 1 },
      { kind: 'script-error', line: 2, status: 1, at: 2 },
      { kind: 'signal', failed: true, at: 3 },
    ],
  };
  return diagnoseBootstrap(withLoggedStep(facts, { main, commands, ownerOf: () => 'Box' }));
}

test("a command that AWS's cfn-init logged as failed is the cause, with its output", () => {
  const process = (...lines) => logged(...['='.repeat(60), ...lines].map((line) => `P77 [INFO] ${line}`));
  const commands =
    process('Command 01_fine', '\tall well') +
    process('Command 02_migrate', '\tno such table') +
    logged('P77 [ERROR] Exited with error code 3');
  const main = logged(STARTING, '[ERROR] Command 02_migrate (./migrate) failed', failing('Command 02_migrate failed'));
  expect(diagnose(main, commands)).toMatchObject({
    cause: 'command-failed',
    path: [...INIT, 'commands', '02_migrate'],
    message: expect.stringContaining('It exited with status 3'),
    output: 'no such table',
  });
});

test.each([
  ['Yum does not have htpd available for installation', 'package-failed', ['packages', 'yum', 'htpd']],
  ['Could not enable service web (return code 1)', 'service-failed', ['services']],
  ['File specified with non-absolute path: commands', 'step-failed', []],
])('"%s" is placed as far as it says', (message, cause, path) => {
  expect(diagnose(logged(STARTING, failing(message)))).toMatchObject({ cause, path: [...INIT, ...path] });
});

test('a failure that a later build made good is no cause', () => {
  const main = logged(STARTING, failing('Command a failed'), STARTING, '[INFO] ConfigSets completed');
  expect(diagnose(main)).toMatchObject({ cause: 'user-data-failed' });
});
