#!/bin/sh
# Runs as PID 1 of new mount, network and process namespaces. Turns them into a throw-away copy of this machine, with
# the helpers installed and no way out, and starts a Node.js program there.
# Usage: enter-machine.sh EMPTY_DIRECTORY NODE HELPERS_DIRECTORY PROGRAM
set -eu
scratch=$1 node=$2 helpers=$3 program=$4
root=$scratch/root

ip link set lo up
ip address add 169.254.169.254/32 dev lo

mount -t tmpfs tmpfs "$scratch"
mkdir "$scratch/upper" "$scratch/work" "$root"
mount -t overlay overlay -o "lowerdir=/,upperdir=$scratch/upper,workdir=$scratch/work" "$root"
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
for directory in tmp run opt srv var/log; do mount -t tmpfs tmpfs "$root/$directory"; done
rm -rf "$root/etc/cfn" "$root/etc/stackyard" "$root/var/lib/cfn-init" "$root/var/lib/cfn-hup" "$root/etc/resolv.conf"
echo '127.0.0.1 localhost' >"$root/etc/hosts.new"
mv "$root/etc/hosts.new" "$root/etc/hosts"

mkdir -p "$root/opt/aws/bin"
cp -r "$helpers" "$root/opt/aws/helpers"
cp "$program" "$root/opt/"
touch "$root/opt/node"
mount --bind -o ro "$node" "$root/opt/node"
for name in cfn-init cfn-signal cfn-get-metadata cfn-hup; do
  # shellcheck disable=SC2016
  printf '#!/bin/sh\nCFN_HELPER_PROGRAM=$0 exec /opt/node --use-openssl-ca /opt/aws/helpers/%s.cjs "$@"\n' $name >"$root/opt/aws/bin/$name"
  chmod +x "$root/opt/aws/bin/$name"
done

cd "$root"
mkdir .host
pivot_root . .host
umount -l /.host
exec /opt/node "/opt/${program##*/}"
