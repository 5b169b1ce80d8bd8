import { expect, test } from 'vitest';
import { DeployedBootstrap } from '../../src/bootstrap/deployed.ts';

function reasonFor(script, config) {
  const metadata = { 'AWS::CloudFormation::Init': { config } };
  return new DeployedBootstrap({
    userData: Buffer.from(script.startsWith('#') ? script : `#!/bin/bash\n${script}`).toString('base64'),
    stack: { name: 's', id: 'arn:s' },
    ownMetadata: [metadata],
    metadataOf: () => metadata,
  }).kernelNeed()?.reason;
}

const EFS = 'fs-0123.efs.us-east-1.amazonaws.com:/';

test.each([
  ['sudo docker run -d -e PASSWORD=barley nginx', 'runs docker'],
  ['#!/bin/bash\r\ndnf -y install git docker\r\n', 'installs docker'],
  ['apt-get install -y docker-ce=5:24.0', 'installs docker-ce'],
  ['amazon-linux-extras install docker', 'installs docker'],
  ['curl -fsSL https://get.docker.com | sh', 'get.docker.com'],
  ['systemctl enable --now docker.service', 'starts docker.service'],
  ['service nfs-server start', 'starts nfs-server'],
  ['mkfs -t xfs $DEVICE', 'runs mkfs'],
  ['until [ -e /dev/xvdf ]; do sleep 1; done', 'block device'],
  ['aws ec2 attach-volume --device /dev/sdf', 'attaches a volume'],
  ['fallocate -l 1G /swap && mkswap /swap && swapon /swap || true', 'runs swapon'],
  ['echo "/swap swap swap defaults 0 0" >> /etc/fstab; swapon -a', 'runs swapon'],
  ['mount -t tmpfs none /mnt', 'mounts'],
  [`mount -t efs fs-1:/ /efs; mount --bind /efs/a /srv`, 'mounts'],
  ['mount -o remount,noexec /tmp', 'mounts'],
  ['echo "UUID=$ID /data xfs defaults 0 2" >> /etc/fstab\nmount -a', 'mounts'],
  ['modprobe br_netfilter', 'runs modprobe'],
  ['sysctl -w vm.max_map_count=262144', 'sets vm.max_map_count'],
  ['sysctl -w net.core.rmem_max=4096', 'sets net.core.rmem_max'],
  ['echo "fs.file-max = 9999" > /etc/sysctl.d/a.conf; sysctl --system', 'sets fs.file-max'],
  ['echo never | tee /sys/kernel/mm/transparent_hugepage/enabled', 'writes to /sys/kernel'],
  ['echo 1 > /proc/sys/vm/overcommit_memory', 'writes to /proc/sys/vm'],
  ['cat > /etc/systemd/system/a.service <<EOF\n[Service]\nProtectSystem=strict\nEOF', 'ProtectSystem'],
  ['cat > /opt/a.sh <<EOF\n#!/bin/sh\nswapon /s\nEOF\nsh /opt/a.sh', 'runs swapon'],
  ['if [ "Yes" = "Yes" ]; then docker ps; fi', 'runs docker'],
  ['if [ "$ASKED" = Yes ]; then :; else docker ps; fi', 'runs docker'],
  ['f() { docker ps; }\nif false; then f; else f; fi', 'runs docker'],
  ['case b in a) ;; b|c) docker ps;; esac', 'runs docker'],
  ['[ a = b ] && true || docker ps', 'runs docker'],
  ['#cloud-config\npackages: [docker.io]', 'installs docker.io'],
  ['#cloud-config\nswap: {filename: /s, size: auto}', 'has swap'],
  ['#cloud-config\nmounts: [[xvdf, /data]]', 'has mounts'],
  ['#cloud-config\nruncmd: [[swapon, /s]]', 'runs swapon'],
])('needs a kernel: %s', (script, reason) => {
  expect(reasonFor(script)).toContain(reason);
  expect(reasonFor(script)).not.toContain('barley');
});

test.each([
  '# docker run nginx\necho docker run; which docker; docker --version; docker compose version',
  'usermod -aG docker web; pip install docker; yum remove -y docker; systemctl stop docker',
  'swapoff -a; swapon --show; lsblk; df -h; mount | grep data; echo /dev/sdf',
  `mount -t nfs4 -o nfsvers=4.1 ${EFS} /mnt`,
  `mount ${EFS} /mnt`,
  'mount -t efs -o tls $(cat /etc/id) /mnt',
  `echo "${EFS} /mnt nfs4 defaults 0 0" >> /etc/fstab; mount -a; mount /mnt`,
  'sysctl -w net.ipv4.ip_forward=1 net.core.somaxconn=1024; sysctl vm.swappiness',
  '# vm.swappiness=1\necho net.ipv4.ip_forward=1 >> /etc/sysctl.conf; sysctl -p',
  'echo 1 > /proc/sys/net/ipv4/ip_forward',
  'sysctl -w vm.swappiness=1 || true',
  'cat > /etc/systemd/system/a.service <<EOF\nProtectSystem=no\nPrivateTmp=yes\nEOF',
  'cat > /root/later.sh <<EOF\n#!/bin/sh\ndocker ps\nEOF',
  'unused() { docker ps; }\nexit 0\nswapon /s',
  'if [ "No" = "Yes" ]; then dnf install -y docker; fi',
  'WANTED=false\nif [[ $WANTED == true ]]; then docker ps; elif [ -z "" ]; then :; else swapon /s; fi',
  'cat > /a.sh <<EOF\n#!/bin/sh\ndocker ps\nEOF\n[ -n "" ] && sh /a.sh',
  'case none in docker) docker ps;; none) ;; *) swapon /s;; esac',
  '#cloud-config\nmounts: [[ephemeral0, null]]\nswap: {size: 0}',
])('needs none: %s', (script) => {
  expect(reasonFor(script.startsWith('# ') ? `\n${script}` : script)).toBeUndefined();
});

test.each([
  [{ packages: { yum: { docker: [] } } }, 'installs docker'],
  [{ services: { sysvinit: { docker: { ensureRunning: 'true' } } } }, 'starts docker'],
  [{ commands: { swap: { command: ['swapon', '/s'] } } }, 'runs swapon'],
  [{ files: { '/etc/systemd/system/data.mount': { content: '[Mount]\nWhere=/data' } } }, 'mount unit'],
])('an Init counts if cfn-init runs it: %j', (config, reason) => {
  expect(reasonFor('cfn-init -s s -r Box', config)).toContain(reason);
  expect(reasonFor('true', config)).toBeUndefined();
});
