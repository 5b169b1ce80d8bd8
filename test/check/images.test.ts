import { expect, test } from 'vitest';
import { findingsIn, HERE, instance } from './support.ts';

const UBUNTU = '/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id';
const AL2 = '/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2';
const AL2023 = '/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64';
const ECS = '/aws/service/ecs/optimized-ami/amazon-linux-2/recommended/image_id';
const DEEP_LEARNING = '/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-22.04/latest/ami-id';

const IMDS = 'http://169.254.169.254/latest';
const signal = (folder) => `${folder}cfn-signal -e 0 ${HERE}`;
const PIP = ['apt-get install -y python3-pip', 'pip3 install https://example.com/aws-cfn-bootstrap-py3-latest.tar.gz'];

function messages(image, lines, init = '') {
  const top = `Parameters:\n  Image: {Type: 'AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>', Default: ${UBUNTU}}`;
  const template = instance({ script: ['#!/bin/bash', ...lines], init, top, waits: false });
  const written = image.startsWith('/') ? `'{{resolve:ssm:${image}}}'` : image;
  return findingsIn(template.replace('ami-12345678', written))
    .filter(({ rule }) => rule === 'not-on-image' || rule === 'metadata-token')
    .map(({ message }) => message);
}

test.each([
  ['!Ref Image', [signal('')], /^Ubuntu 24.04 has no helper scripts.*--break-system-packages/],
  [
    UBUNTU,
    [...PIP, 'mkdir -p /opt/aws/bin', signal('/opt/aws/bin/')],
    /pip puts the helper scripts in \/usr\/local\/bin/,
  ],
  [UBUNTU, ['apt-get install -y jq', 'aws s3 ls'], /snap install aws-cli --classic/],
  [UBUNTU, ['apt-get update && apt-get install -y awscli', 'aws s3 ls'], /does not install awscli/],
  [ECS, [signal('/opt/aws/bin/'), 'yum install -y aws-cfn-bootstrap'], /yum install -y aws-cfn-bootstrap/],
  [AL2, [signal('/usr/local/bin/')], /are in \/opt\/aws\/bin/],
  [AL2, ['yum install -y awslogs', 'systemctl start awslogs.service'], /awslogsd/],
  [AL2023, ['dnf install -y git', 'pip3 install flask'], /python3-pip/],
  [AL2023, [`id=$(curl -s ${IMDS}/meta-data/instance-id)`], /^Amazon Linux 2023 requires IMDSv2/],
  [AL2023, ['dnf install -y git curl'], /curl-minimal/],
  [AL2023, ['amazon-linux-extras install nginx1'], /has no amazon-linux-extras/],
])('on %s, %j is warned of', (image, lines, message) => {
  expect(messages(image, lines)).toEqual([expect.stringMatching(message)]);
});

test.each([
  ['ami-12345678', [signal('/usr/local/bin/'), 'aws s3 ls']],
  [DEEP_LEARNING, [signal('/usr/local/bin/'), 'aws s3 ls']],
  [UBUNTU, [...PIP, signal('/usr/local/bin/'), signal('')]],
  [UBUNTU, [...PIP, 'ln -s /usr/local/bin/cfn-* /opt/aws/bin/', signal('/opt/aws/bin/')]],
  [UBUNTU, ['curl -s https://example.com/prepare | bash', signal('')]],
  [UBUNTU, ['if command -v aws; then aws s3 ls; fi']],
  [UBUNTU, ['snap install aws-cli --classic', 'aws s3 ls']],
  [AL2, [`curl -s ${IMDS}/meta-data/instance-id`]],
  [AL2023, [`token=$(curl -X PUT ${IMDS}/api/token)`]],
  [ECS, ['yum install -y aws-cfn-bootstrap', signal('/opt/aws/bin/')]],
  [AL2023, ['dnf install -y --allowerasing curl', 'dnf install -y docker', 'iptables -L']],
  [AL2023, ['dnf install -y https://example.com/mysql-release.rpm', 'dnf install -y mysql-server']],
])('on %s, %j is not', (image, lines) => {
  expect(messages(image, lines)).toEqual([]);
});

test("an Init's packages and services are checked too", () => {
  const init = `
    config:
      packages: {yum: {awslogs: [], mysql-server: []}}
      services: {sysvinit: {awslogs: {ensureRunning: true}}}`;
  expect(messages(AL2, [`cfn-init ${HERE}`], init)).toEqual([
    expect.stringContaining('mariadb-server'),
    expect.stringContaining('awslogsd'),
  ]);
});
