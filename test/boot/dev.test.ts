import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startDev } from '../support/dev.ts';
import { AWAITS_SIGNAL, BOX, oneInstance } from '../support/guest-templates.ts';
import { startStackyard } from '../support/stackyard.ts';

// test/cli/dev.test.ts has the watching itself, and test/long/dev.test.ts has the rarer paths.

let yard;
beforeAll(async () => {
  yard = await startStackyard();
});
afterAll(() => yard.dispose());

const read = async (target, file) => (await yard.sh(target, `cat ${file}`)).stdout;

function site({ page = 'one', command = 'true', before = '' }) {
  const init = {
    configSets: { default: ['unused'], web: ['page'] },
    unused: { commands: { never: { command: 'false' } } },
    page: {
      files: { '/srv/page': { content: page } },
      commands: { check: { command }, note: { command: 'echo "$COLOUR $PWD" >> /srv/runs' } },
    },
  };
  const userData = `#!/bin/bash\n${before}\nexport COLOUR='deep blue'\ncd /opt\nsets=web\ncfn-init ${BOX} -c $sets && test ! -e /srv/broken\ncfn-signal -e $? ${BOX}\n`;
  return oneInstance(userData, { ...AWAITS_SIGNAL, Metadata: { 'AWS::CloudFormation::Init': init } });
}

test.concurrent('a change to Init in a nested stack reruns in the live guest', async ({ onTestFinished }) => {
  const child = yard.write('child.json', site({}));
  const Web = { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: 'child.json' } };
  const dev = startDev(yard, [yard.write('nest.json', { Resources: { Web } })], onTestFinished);
  expect(await dev.next()).toMatchObject({ status: 'CREATE_COMPLETE', diagnosis: [] });

  yard.write('child.json', site({ page: 'two' }));
  const changed = await dev.next();
  expect(changed).toMatchObject({ status: 'UPDATE_COMPLETE', diagnosis: [] });
  expect(changed.stderr).toMatch(
    /Web\/Box: running cfn-init again .* configSets web\.\n.*Web\/Box {2}- file \/srv\/page/s,
  );
  expect(await read('nest', '/srv/page /srv/runs')).toBe('twodeep blue /opt\ndeep blue /opt\n');

  yard.write('child.json', site({ command: 'echo no luck; false' }));
  const failed = await dev.next();
  expect(failed.diagnosis).toMatchObject([
    { resource: 'Web/Box', file: child, cause: 'command-failed', output: 'no luck' },
  ]);
  expect(readFileSync(child, 'utf8').split('\n')[failed.diagnosis[0].line - 1]).toContain('"check"');
  expect(failed.warnings).toContainEqual(expect.stringContaining('command check has run in this guest before'));
  expect(failed.stderr).toContain('stackyard shell nest/Web/Box');

  // A save that leaves the fault in place does not pass for a fix.
  yard.write('nest.json', { Description: 'Edited', Resources: { Web } });
  expect((await dev.next()).diagnosis).toMatchObject([{ cause: 'command-failed' }]);

  yard.write('child.json', site({ page: 'three' }));
  expect((await dev.next()).diagnosis).toEqual([]);
  expect(await read('nest', '/srv/page /srv/runs')).toBe(`three${'deep blue /opt\n'.repeat(3)}`);

  const { code, stderr } = await dev.interrupt();
  expect(code).toBe(0);
  expect(stderr).toMatch(/nest\/Web\/Box \(i-\w+\) is still running\.\nRemove it with `stackyard down nest`/);
});

test.concurrent('a failed first guest stays, and new user data gives a fresh one', async ({ onTestFinished }) => {
  const dev = startDev(yard, [yard.write('solo.json', site({ command: 'false' }))], onTestFinished);
  expect(await dev.next()).toMatchObject({ status: 'CREATE_FAILED', diagnosis: [{ cause: 'command-failed' }] });
  expect(await read('solo', '/srv/page')).toBe('one');

  yard.write('solo.json', site({}));
  const recovered = await dev.next();
  expect(recovered).toMatchObject({ status: 'UPDATE_COMPLETE', diagnosis: [] });

  yard.write('solo.json', site({ before: 'touch /srv/broken' }));
  const failed = await dev.next();
  expect(failed.stderr).toContain('Box gets a fresh guest: its user data changed. AWS would only restart');
  expect(failed.diagnosis).toMatchObject([{ resource: 'Box', cause: 'user-data-failed' }]);
  expect(await read('solo', '/srv/runs')).toBe('deep blue /opt\n');

  yard.write('solo.json', site({ before: 'echo new > /srv/mark' }));
  expect(await dev.next()).toMatchObject({ status: 'UPDATE_COMPLETE', diagnosis: [], outputs: recovered.outputs });
  expect(await read('solo', '/srv/mark /srv/runs')).toBe('new\ndeep blue /opt\n');
});
