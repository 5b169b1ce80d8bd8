#!/bin/sh
# Installs etcd and Kubernetes' programs from conda-forge, as Debian has no API server, and prints their folder.
set -eu
folder=$(cd "$(dirname "$0")/../.." && pwd)/node_modules/.cache/kubernetes
if [ ! -f "$folder/installed" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "The tests of --kubernetes need etcd and kubernetes-server from conda-forge. Install micromamba, which fetches them." >&2
    exit 1
  fi
  rm -rf "$folder"
  micromamba create -q -y -p "$folder" -c conda-forge etcd kubernetes-server=1.34 kubernetes-client=1.34 >&2
  touch "$folder/installed"
fi
echo "$folder/bin"
