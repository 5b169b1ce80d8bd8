#!/bin/sh
# Boots examples on the official images of Amazon Linux 2023 and Ubuntu. It needs the internet and a container runtime.
# --strict refuses a substitute, so a base that does not build fails here.
set -u
cd "$(dirname "$0")/.." || exit
STACKYARD_HOME=$(mktemp -d)
export STACKYARD_HOME STACKYARD_PORT=0 STACKYARD_EGRESS=open
trap 'bin/stackyard stop' EXIT

# The examples ask for x86 instance types. Guests have the host's architecture whatever the path says.
amazon=/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64
ubuntu=/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id

failed=
boot() {
  bin/stackyard up --strict --name example -p "Image=$2" "examples/$1.yaml" || failed="$failed $1"
  bin/stackyard down example
}
for example in web-server probe rolling-update live-update/template shared-init/template; do boot "$example" "$amazon"; done
boot shared-bootstrap "$ubuntu"

[ -z "$failed" ] && exit
echo "Failed:$failed" >&2
exit 1
