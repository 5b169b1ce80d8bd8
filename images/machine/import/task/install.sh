#!/bin/bash
# Adds to a user's own system only what lets it trust our endpoints and tell us how its boot goes.
set -euo pipefail
shopt -s nullglob
export PATH=/usr/sbin:/usr/bin:/sbin:/bin

for program in cloud-init systemctl curl openssl ip; do
  command -v "$program" >/dev/null && continue
  echo "The system has no $program, which a guest needs." >&2
  exit 1
done

cd /run/task/guest
chmod 755 opt/stackyard/bin/*
cp -R --parents etc/stackyard/guest etc/systemd/system/cloud-{final,init-main}.service.d \
  opt/stackyard/{bash-env,first-boot.sh,bin/{post-event,report-error}} /
grep -v /opt/aws etc/profile.d/stackyard.sh >/etc/profile.d/stackyard.sh
grep -E '^(\[|DefaultEnvironment)' etc/systemd/system.conf.d/stackyard.conf |
  install -D -m 644 /dev/stdin /etc/systemd/system.conf.d/stackyard.conf
(cd ../agent && bash install.sh)
# shellcheck source=../../../guest/root/opt/stackyard/first-boot.sh
source /opt/stackyard/first-boot.sh
link_certificate_bundles
# Images for other hypervisors look only for other sources of user data.
echo 'datasource_list: [ Ec2, None ]' >/etc/cloud/cloud.cfg.d/99_stackyard.cfg
