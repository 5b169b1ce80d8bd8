#!/bin/bash
# One node of the test cluster: containerd and kubelet, which see only their own processes, cgroups and state.
# Arguments: the cluster's folder, the node's number, kubelet's path, and its kubeconfig. Killing this kills the node.
set -euo pipefail
cluster=$1 number=$2 kubelet=$3 kubeconfig=$4
name=node-$number
folder=$cluster/$name
here=$(dirname "$0")

cgroup_trees() { findmnt -rn -t cgroup,cgroup2 -o TARGET,FSTYPE,FS-OPTIONS | grep ^/sys/fs/cgroup; }

# Under cgroup v2, a cgroup's children have only the controllers that it hands down.
hand_down() { if [[ -f $1/cgroup.controllers ]]; then sed 's/[^ ]\+/+&/g' "$1/cgroup.controllers" >"$1/cgroup.subtree_control"; fi; }

join_own_cgroups() {
  local tree own file
  while read -r tree _; do
    for own in "$tree/${cluster##*/}"{,"/$name"}; do
      mkdir -p "$own"
      # A new cpuset of cgroup v1 has no processors and no memory.
      for file in cpuset.cpus cpuset.mems; do
        if [[ -f $tree/$file ]]; then cat "$tree/$file" >"$own/$file"; fi
      done
    done
    hand_down "${own%/*}"
    echo $$ >"$own/cgroup.procs"
  done < <(cgroup_trees)
}

# A tree that is mounted anew in a cgroup namespace has the node's cgroup as its root.
hide_other_cgroups() {
  local trees tree type options
  trees=$(cgroup_trees)
  umount --recursive /sys/fs/cgroup
  mount -t sysfs sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while read -r tree type options; do
    mkdir -p "$tree"
    mount -t "$type" -o "${options/release_agent=*,/}" "$type" "$tree"
  done <<<"$trees"
  # Under cgroup v2, a cgroup that holds processes can hand nothing down.
  if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then
    mkdir /sys/fs/cgroup/system
    echo $$ >/sys/fs/cgroup/system/cgroup.procs
  fi
}

# kubelet writes each of these settings for the whole machine, unless it finds the value there that it wants.
protect_kernel_settings() {
  local setting value
  mount --bind /proc/sys/net /proc/sys/net
  mount --rbind /proc/sys /proc/sys
  mount -o remount,bind,ro /proc/sys
  while read -r setting value; do
    echo "$value" >"$folder/${setting//\//.}"
    mount --bind "$folder/${setting//\//.}" "/proc/sys/$setting"
  done <"$here/kernel-settings.txt"
}

# These paths are fixed in the programs. The host's own containers and images are below them too.
use_own_folders() {
  mkdir -p "$folder"/{lib,log,cni}
  mount --bind "$folder/lib" /var/lib
  mount --bind "$folder/log" /var/log
  mount -t tmpfs tmpfs /run
  mount --make-rshared /
}

write_settings() {
  cat >"$folder/cni/10-pods.conflist" <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods$number", "isDefaultGateway": true,
  "ipam": {"type": "host-local", "subnet": "10.244.$number.0/24"}}]}
END
  cat >"$folder/containerd.toml" <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs", "io.containerd.snapshotter.v1.zfs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$folder/cni" }
END
  cat >"$folder/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
port: $((10250 + number * 10))
healthzPort: 0
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /var/lib/volume-plugins
resolvConf: ""
cgroupsPerQOS: false
enforceNodeAllocatable: []
oomScoreAdj: 0
makeIPTablesUtilChains: false
failSwapOn: false
featureGates: { KubeletInUserNamespace: true }
# The disk is the host's, however full that is.
imageGCHighThresholdPercent: 100
evictionHard: { nodefs.available: 1Gi }
END
}

# A pod's first container only holds its namespaces.
import_sandbox_image() {
  mkdir "$folder/pause"
  tar -cf "$folder/pause/layer.tar" -C /bin/ busybox
  cat >"$folder/pause/config.json" <<END
{"os": "linux", "architecture": "$(dpkg --print-architecture)", "config": {"Cmd": ["/busybox", "sleep", "2147483647"]},
  "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <"$folder/pause/layer.tar" | cut -c -64)"]}}
END
  echo '[{"Config": "config.json", "RepoTags": ["localhost/pause:1"], "Layers": ["layer.tar"]}]' >"$folder/pause/manifest.json"
  until [[ -S /run/containerd/containerd.sock ]]; do sleep 0.1; done
  tar -cC "$folder/pause" manifest.json config.json layer.tar | ctr --namespace k8s.io images import -
}

if (($$ != 1)); then exec unshare --uts --ipc --pid --fork --kill-child --mount-proc "$0" "$@"; fi
if [[ ! -v IN_OWN_CGROUPS ]]; then
  join_own_cgroups
  IN_OWN_CGROUPS=1 exec unshare --cgroup "$0" "$@"
fi
mkdir "$folder"
hostname "$name"
hide_other_cgroups
protect_kernel_settings
use_own_folders
write_settings
containerd --config "$folder/containerd.toml" &
import_sandbox_image
"$kubelet" --config "$folder/kubelet.yaml" --kubeconfig "$kubeconfig" --node-ip "10.77.0.1$number" &
wait -n
