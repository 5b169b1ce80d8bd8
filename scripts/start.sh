#!/bin/sh
# Sets everything up and deploys the web-server example.
set -eu
cd "$(dirname "$0")/.."
scripts/setup.sh
STACKYARD_EGRESS=packages bin/stackyard up examples/web-server.yaml
echo "Open the URL above. When done: bin/stackyard down web-server" >&2
