#!/bin/sh
# Sets everything up, then checks format, lint and types, and runs the unit and boot tests. Arguments go to Vitest.
set -eu
cd "$(dirname "$0")/.."
# shellcheck disable=SC2046
scripts/setup.sh $(find test -name debian-packages.txt -exec cat {} +)
npm run --silent lint
exec npx vitest run "$@"
