#!/bin/bash
# Deploys the example inside QEMU, on a host with cgroup v2 and AppArmor: on rootless Podman, and on Docker.
# Needs root on x86-64. `podman` or `docker` as an argument runs that turn alone.
# It needs a loop device but no KVM. The disk stays in /var/tmp/stackyard-test-hosts for the next run. Podman comes
# first, since Docker loads kernel modules that Podman's users must do without.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/../.."
if [[ $* != ?(podman|docker) ]]; then
  echo 'Usage: npm run test:hosts [-- podman|docker]' >&2
  exit 2
fi
scripts/setup.sh qemu-system-x86 mmdebstrap e2fsprogs openssh-client rsync jq

folder=/var/tmp/stackyard-test-hosts
mkdir -p "$folder"
exec {lock}<"$folder"
flock --nonblock "$lock" || { echo "Another run is using $folder." >&2 && exit 1; }
source scripts/hosts/disk.sh
source scripts/hosts/machine.sh

machine=
clean_up() {
  if mountpoint -q "$root"; then umount "$root"; fi
  if [[ $machine ]]; then kill "$machine" && wait "$machine"; fi
}
trap clean_up EXIT

prepare_disk
start_machine

status=0 verdicts=
for engine in ${1:-podman docker}; do
  if [[ $engine == docker ]]; then log_in root systemctl start docker.service; fi
  began=$SECONDS verdict=PASS
  log_in "on-$engine" try-example.sh "$engine" || verdict=FAIL status=1
  verdicts+="$verdict  $engine, in $((SECONDS - began)) s"$'\n'
done
printf '\n%sThe whole run took %d s.\n' "$verdicts" "$SECONDS"
exit "$status"
