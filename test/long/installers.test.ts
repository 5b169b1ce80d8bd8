// The ways in which templates get the helper scripts, the AWS CLI and RPM files, in guests that start without them.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openImageLab } from '../support/image-lab.ts';
import { buildRepository } from '../support/rpms.ts';

const TARBALL = 'https://s3.amazonaws.com/cloudformation-examples/aws-cfn-bootstrap-py3-latest.tar.gz';
const CLI_ZIP = 'https://awscli.amazonaws.com/awscli-exe-linux-$(uname -m).zip';
/** Prints each path at which a working program of this name is installed. */
const where = (name, flag) =>
  `for path in {/opt/aws,/usr,/usr/local,/snap,/tmp/venv}/bin/${name}; do ! test -e $path || { $path ${flag} >/dev/null && echo $path; }; done`;
const HELPERS = where('cfn-signal', '--help');
const CLI = where('aws', '--version');

let lab;
beforeAll(async () => {
  lab = await openImageLab();
});
afterAll(() => lab?.close());

/** Each step is a name, a script whose output is dropped, and a question with its answer. */
function stepsOn(title, request, steps, prepare = async (_guest) => {}) {
  describe.concurrent(title, () => {
    let guest;
    beforeAll(async () => {
      guest = await lab.boot(request);
      await prepare(guest);
    });
    test.sequential.each(steps)('%s', async (_, script, question, answer) => {
      expect(await guest.sh(`cd /tmp\n{\n${script}\n} >&2\n${question}`)).toEqual(answer);
    });
  });
}

stepsOn('Ubuntu', { family: 'ubuntu', release: '18.04' }, [
  ['has no helpers, CLI or pip', ':', `${HELPERS}; ${CLI}; command -v pip3 || true`, ''],
  [
    "has the server image's tools",
    'hash gpg git add-apt-repository crontab rsync dig',
    'systemctl is-active cron',
    'active',
  ],
  [
    'easy_install puts the helpers where it is told',
    `wget ${TARBALL}; python3 -m easy_install --script-dir /opt/aws/bin aws-cfn-bootstrap-py3-latest.tar.gz`,
    `${HELPERS}; rm -r /opt/aws`,
    '/opt/aws/bin/cfn-signal',
  ],
  [
    'pip puts them in /usr/local/bin',
    `apt-get install -y --no-install-recommends python3-pip python3-venv unzip; pip3 install ${TARBALL}`,
    HELPERS,
    '/usr/local/bin/cfn-signal',
  ],
  [
    "pip's init script runs cfn-hup",
    `printf '[main]\nstack=s\nregion=us-east-1\n' >/etc/cfn/cfn-hup.conf
    printf '[h]\ntriggers=post.update\npath=Resources.A.Metadata\naction=true\n' >/etc/cfn/hooks.conf
    ln -s /usr/local/init/ubuntu/cfn-hup /etc/init.d/; update-rc.d cfn-hup defaults; service cfn-hup start
    until test -s /run/cfn-hup.pid; do sleep 0.1; done`,
    'pgrep -c -F /run/cfn-hup.pid; service cfn-hup stop; pip3 -q uninstall -y aws-cfn-bootstrap',
    '1',
  ],
  [
    'a virtual environment keeps them to itself, from the archive or by name',
    `python3 -m venv venv; venv/bin/pip install ${TARBALL}; venv/bin/pip uninstall -y aws-cfn-bootstrap
    venv/bin/pip install --retries 0 aws-cfn-bootstrap awscli`,
    `${HELPERS}; ${CLI}; rm -r venv`,
    '/tmp/venv/bin/cfn-signal\n/tmp/venv/bin/aws',
  ],
  [
    'setup.py installs them',
    'tar -xf aws-cfn-bootstrap-py3-latest.tar.gz; cd aws-cfn-bootstrap-2.0; python3 setup.py install',
    HELPERS,
    '/usr/local/bin/cfn-signal',
  ],
  [
    'snap installs the CLI, and only with --classic',
    'if snap install aws-cli; then exit 1; fi; snap install aws-cli --classic; sudo aws --version',
    `${CLI}; systemd-run -qP sh -c 'command -v aws'; rm /snap/bin/aws`,
    '/snap/bin/aws\n/snap/bin/aws',
  ],
  ["the CLI's zip file does", `curl -fo cli.zip ${CLI_ZIP}; unzip cli.zip; ./aws/install`, CLI, '/usr/local/bin/aws'],
  ['and so does apt', 'apt-get install -y --no-install-recommends awscli', CLI, '/usr/bin/aws\n/usr/local/bin/aws'],
]);

stepsOn("Amazon Linux 2's ECS image", { family: 'stand-in', release: '2', variant: 'ecs' }, [
  ['has no helpers, CLI or wget', ':', `${HELPERS}; ${CLI}; command -v wget || true`, ''],
  [
    'yum installs them',
    'yum install -y aws-cfn-bootstrap awscli; systemctl enable cfn-hup',
    `${HELPERS}; ${CLI}`,
    '/opt/aws/bin/cfn-signal\n/usr/bin/cfn-signal\n/usr/bin/aws',
  ],
  [
    "the CLI's zip file takes the package's place",
    `yum remove -y awscli; curl -fo cli.zip ${CLI_ZIP}; python3 -m zipfile -e cli.zip .; bash aws/install`,
    CLI,
    '/usr/local/bin/aws',
  ],
  [
    "awslogs's service is awslogsd",
    'yum install -y awslogs; systemctl enable awslogsd',
    'systemctl enable awslogs 2>&1 || true',
    expect.stringContaining('awslogs.service does not exist'),
  ],
]);

const failing = (command) => `if ${command} 2>&1; then exit 1; fi`;

async function copyRepository(guest) {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-rpms-'));
  // A program that asks for a library which no system has.
  const needy = Buffer.from(readFileSync('/usr/bin/true', 'latin1').replace('libc.so.6', 'libX.so.6'), 'latin1');
  const repository = buildRepository(folder, [
    { name: 'widgetd-data', files: { '/usr/share/widgetd/greeting': 'hello\n' } },
    {
      name: 'widgetd',
      tags: 'Requires: widgetd-data, bash',
      files: { '/usr/bin/widgetd': '#!/bin/sh\ncat /usr/share/widgetd/greeting\n' },
      post: 'useradd --system widgetd',
    },
    { name: 'lone', files: { '/usr/bin/lone': '#!/bin/sh\necho alone\n' } },
    { name: 'needy', files: { '/usr/bin/needy': needy } },
  ]);
  const archive = execFileSync('tar', ['-czC', repository, '.']).toString('base64');
  rmSync(folder, { recursive: true });
  await guest.sh(`mkdir /srv/rpms; base64 -d <<<${archive} | tar -xzC /srv/rpms
    systemd-run python3 -m http.server -d /srv/rpms 80; until curl -s localhost; do sleep 0.1; done`);
}

stepsOn(
  'Amazon Linux 2023',
  { family: 'stand-in', release: '2023' },
  [
    ['lacks what the AMI lacks', ':', 'command -v pip3 iptables sendmail crontab make || true', ''],
    [
      'has the helpers and the CLI',
      ':',
      `${HELPERS}; ${CLI}`,
      '/opt/aws/bin/cfn-signal\n/usr/bin/cfn-signal\n/usr/bin/aws',
    ],
    ['ensurepip gives it pip', 'python3 -m ensurepip', 'pip3 --version | cut -c -4', 'pip'],
    [
      'curl conflicts with curl-minimal',
      ':',
      failing('dnf install -y jq curl'),
      expect.stringContaining('conflicts with curl'),
    ],
    [
      'unless dnf may erase that',
      'dnf install -y --allowerasing curl; dnf install -y curl',
      "rpm -q --qf '%{NAME}' curl",
      'curl',
    ],
    [
      'another version of a runtime is a leniency',
      ':',
      'dnf -qy install python3.12 python3.11 2>&1',
      'Stackyard: The package python3.12 is python 3.12 on AWS, and 3.11 in the stand-in.',
    ],
    [
      'an RPM file is installed from its URL',
      'rpm -U http://localhost/lone.rpm',
      'lone; rpm -q --qf %{VERSION} lone',
      'alone\n1.0',
    ],
    ['and removed', 'dnf remove -y lone', 'command -v lone || true', ''],
    [
      'an added repository serves a package and what that requires',
      `${failing('dnf install -y widgetd')}; dnf config-manager --add-repo http://localhost/; dnf install -y widgetd`,
      'widgetd; id -un widgetd',
      'hello\nwidgetd',
    ],
    [
      'a disabled one does not',
      'dnf config-manager --set-disabled localhost_',
      failing('dnf install -y needy'),
      expect.stringContaining('Unable to find a match: needy'),
    ],
    [
      'a program that cannot run on Debian is our limit',
      ':',
      failing('dnf install -y /srv/rpms/needy.rpm'),
      expect.stringContaining('Stackyard cannot run needy on its stand-in, which lacks libX.so.6'),
    ],
  ],
  copyRepository,
);
