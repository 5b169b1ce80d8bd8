import { afterAll, beforeAll, expect, test } from 'vitest';
import { AWAITS_SIGNAL, BOX, DEBIAN, GET_HELPERS, oneInstance } from '../support/guest-templates.ts';
import { startStackyard } from '../support/stackyard.ts';

let yard;
beforeAll(async () => {
  yard = await startStackyard();
});
afterAll(() => yard.dispose());

/** Its user data first notes how memcached stands, and then runs `before`. */
function installing(packages, { before = '', ...more } = {}) {
  const note = '{ type -P memcached; systemctl is-enabled memcached; } > /srv/at-boot 2>/dev/null';
  const Metadata = { 'AWS::CloudFormation::Init': { config: { packages } } };
  const userData = `#!/bin/bash\n${note}\n${before}\ncfn-init ${BOX}\ncfn-signal -e $? ${BOX}\n`;
  return oneInstance(userData, { ...AWAITS_SIGNAL, Metadata, ...more });
}

const printed = async (stack, script) => (await yard.sh(stack, script)).stdout;

test.concurrent('warm guests share packages and no identity, and cfn-init installs what needs a repository', async () => {
  const template = installing(
    { yum: { memcached: [], figlet: [] } },
    { before: 'amazon-linux-extras install -y epel' },
  );
  const file = yard.write('cache.json', template);
  for (const result of await Promise.all(['one', 'two'].map((name) => yard.up(file, '--warm', '--name', name)))) {
    expect(result).toMatchObject({ code: 0 });
    expect(result.warnings).toContainEqual(
      expect.stringMatching(/^Box: it started warm, with memcached already .*ordering/),
    );
  }
  expect(await printed('one', 'cat /srv/at-boot; rpm -q figlet')).toMatch(/^\/usr\/bin\/memcached\ndisabled\nfiglet-/);
  const identity = 'cat /etc/machine-id /etc/ssh/ssh_host_ed25519_key.pub /etc/hostname; ls /var/lib/cloud/instances';
  const lines = (await Promise.all([printed('one', identity), printed('two', identity)])).join('').trim().split('\n');
  expect(new Set(lines).size).toBe(8);
  expect((await yard.cli(['ls'])).stdout).toMatch(/one\/Box .*, warm$/m);
});

test.concurrent("Debian's services are enabled by a warm install, and an unknown package still fails", async () => {
  const template = installing(
    { apt: { memcached: [], 'no-such-package': [] } },
    { image: DEBIAN, before: GET_HELPERS },
  );
  const result = await yard.up(yard.write('debian.json', template), '--warm', '--keep');
  expect(result.diagnosis).toMatchObject([
    { cause: 'package-failed', message: expect.stringContaining('have no-such-package') },
  ]);
  expect(await printed('debian', 'cat /srv/at-boot; systemctl is-active memcached')).toBe(
    '/usr/bin/memcached\nenabled\nactive\n',
  );
});
