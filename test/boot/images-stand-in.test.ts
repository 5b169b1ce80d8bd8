import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openImageLab } from '../support/image-lab.ts';
import { compileTable } from '../support/stand-in-tables.ts';

// test/long has the tests that install servers.

let lab;
beforeAll(async () => {
  lab = await openImageLab();
});
afterAll(() => lab?.close());

describe('the stand-in, for any Amazon Linux', () => {
  let guest;
  beforeAll(async () => {
    guest = await lab.boot({ family: 'stand-in' }, { userData: '#cloud-config\npackages: [tree]' });
  });

  test('cloud-init installs packages through yum, and apt is not there', async () => {
    expect(await guest.sh('rpm -q --qf "%{NAME}" tree; rpm -qa tree')).toMatch(/^treetree-\d.*amzn2/);
    expect((await guest.run('command -v apt-get apt')).stdout).toBe('');
  });

  test('what the build put off was done: Python is compiled, and the authorities are gathered', async () => {
    const uncompiled = await guest.sh(`cd /usr/lib/python3/dist-packages; find cloudinit pip -name '*.py' |
      while read -r f; do n=\${f##*/}; compgen -G "\${f%/*}/__pycache__/\${n%py}*pyc" >/dev/null || echo "$f"; done`);
    expect(uncompiled).toBe('');
    expect(Number(await guest.sh('grep -c BEGIN /etc/ssl/certs/ca-certificates.crt'))).toBeGreaterThan(100);
  });

  test('every Debian package that the tables name exists', async () => {
    const index = new Set((await guest.sh('/opt/stackyard/debian/apt-cache pkgnames')).split('\n'));
    const named = await Promise.all(['1', '2', '2023', 'any'].map(compileTable));
    const packages = new Set(named.flatMap((table) => [...table.values()].flatMap(({ debian }) => debian)));
    expect([...packages].filter((name) => !index.has(name))).toEqual([]);
  });

  test.each([
    ['yum -y install no-such-thing', 1, 'No package no-such-thing available.'],
    ['yum -y install apache2', 1, 'No package apache2 available.'],
    ['yum -y install wget no-such-thing', 0, 'Nothing to do'],
    ['dnf -y install wget no-such-thing', 1, 'Unable to find a match: no-such-thing'],
    ['yum install git', 1, 'Exiting on user command'],
    ['yum update -y aws-cfn-bootstrap', 0, 'No packages marked for update'],
    ['yum -y list installed git', 1, 'No matching Packages to list'],
    ['yum -y --showduplicates list available git no-such-thing', 0, 'Available Packages\ngit.'],
    ['yum -y install https://example.com/thing-1.0.rpm', 1, 'Could not resolve host: example.com'],
    ['yum -y install python-is-python3 libssl-dev', 1, 'No package libssl-dev available.'],
    ['yum -y list popt-devel perl-Text-CSV', 0, 'perl-Text-CSV.'],
    ['dnf config-manager --add-repo https://example.com/thing.repo', 1, 'Could not resolve host: example.com'],
    ['rpm -U https://example.com/aws-cfn-bootstrap-latest.amzn1.noarch.rpm', 0, ''],
    ["rpm -qa | grep -E 'httpd|nginx|php|java|mysql|mariadb|postgres|redis|tomcat'", 1, ''],
    ['rpm -q git', 1, 'package git is not installed'],
    ['service apache2 start', 1, 'apache2: unrecognized service'],
    ['chkconfig httpd on', 1, 'error reading information on service httpd'],
    ['amazon-linux-extras install no-such-topic', 4, 'Topic no-such-topic is not found.'],
    [
      'pip3 install https://s3.amazonaws.com/cloudformation-examples/aws-cfn-bootstrap-py3-latest.tar.gz; /opt/aws/bin/cfn-init -h',
      0,
      'Successfully installed aws-cfn-bootstrap',
    ],
    ['adduser ann; echo secret | passwd --stdin ann; ls -d /home/ann', 0, '/home/ann'],
  ])('%s ends with %i', async (script, status, output) => {
    const result = await guest.run(script);
    expect({ status: result.status, output: result.stdout + result.stderr }).toEqual({
      status,
      output: expect.stringContaining(output),
    });
  });

  test('cfn-hup starts only with a good configuration', async () => {
    expect((await guest.run('systemctl start cfn-hup')).status).toBe(1);
    const state = await guest.sh(`printf '[main]\nstack=s\nregion=us-east-1\n' >/etc/cfn/cfn-hup.conf
    printf '[h]\ntriggers=post.update\npath=Resources.A.Metadata\naction=true\n' >/etc/cfn/hooks.conf
    systemctl start cfn-hup; systemctl is-active cfn-hup`);
    expect(state).toBe('active');
  });

  test('a service that does nothing here says so to the server', async () => {
    await guest.sh('service auditd start');
    expect(guest.events.at(-1)).toMatchObject({ lenient: true, message: expect.stringContaining('auditd') });
  });

  test('an init script written for Red Hat can be added, started and stopped', async () => {
    const output = await guest.sh(`cat >/etc/rc.d/init.d/nap <<'END'
#!/bin/bash
# chkconfig: 345 99 01
. /etc/rc.d/init.d/functions
case $1 in
  start) daemon 'sleep 600 >/dev/null 2>&1 & echo $! >/var/run/nap.pid' ;;
  stop) killproc nap ;;
  status) status nap ;;
esac
END
      chmod +x /etc/init.d/nap; chkconfig --add nap; chkconfig nap
      service nap start; service nap status; service nap stop; service nap status || echo $?`);
    expect(output).toMatch(/is running.*\n.*nap is stopped\n3$/);
  });
});
