#!/bin/sh
# Runs the boot tests, and those long ones that depend most on the container engine, on a Docker daemon of their own.
# It is Debian's, and leaves the host's firewall alone. Needs root. Its images stay in the folder below for the next
# run. Arguments replace the choice of files.
set -eu
cd "$(dirname "$0")/.."
scripts/setup.sh docker.io mmdebstrap

folder=/var/tmp/stackyard-test-docker
mkdir -p "$folder"
export DOCKER_HOST="unix://$folder/docker.sock"
dockerd --host "$DOCKER_HOST" --data-root "$folder/data" --exec-root "$folder/run" --pidfile "$folder/docker.pid" \
  --iptables=false --ip-forward=false --ip-masq=false --bridge=none >"$folder/docker.log" 2>&1 &
daemon=$!
trap 'kill "$daemon"; wait "$daemon"' EXIT
until docker info >/dev/null 2>&1; do
  kill -0 "$daemon" || { cat "$folder/docker.log" >&2 && exit 1; }
  sleep 0.5
done
[ $# -gt 0 ] || set -- test/boot/ long/ec2-instance long/faults-recovery long/isolation long/kill.test long/library \
  long/load-balancers long/unprivileged long/compute-contract long/network-open long/function-runtimes
scripts/test.sh --project boot --project long "$@"
