#!/bin/sh
# Runs inside.mjs in network, mount and PID namespaces of its own. When that has ended, and every process of the cluster
# with it, this removes the cluster's cgroups and folder, and fails if a setting of the kernel has changed.
set -eu
node=$1 folder=$2
shift
settings() { while read -r name _; do grep -H . "/proc/sys/$name"; done <"$here/kernel-settings.txt"; }
here=$(cd "$(dirname "$0")" && pwd)
before=$(settings)

unshare --net --pid --fork --kill-child --mount-proc "$node" "$here/inside.mjs" "$@" || true

for tree in /sys/fs/cgroup /sys/fs/cgroup/*; do
  if [ -d "$tree/${folder##*/}" ]; then find "$tree/${folder##*/}" -depth -type d -delete; fi
done
rm -rf "$folder"
[ "$(settings)" = "$before" ] || { printf "The kernel's settings have changed. They were:\n%s\n" "$before" >&2 && exit 1; }
