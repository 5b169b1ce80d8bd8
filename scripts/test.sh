#!/bin/sh
# Sets everything up, then checks format, lint and types, and runs the unit and boot tests.
# Arguments replace that choice of tests, as in `npm test -- --project long`.
set -eu
cd "$(dirname "$0")/.."
# shellcheck disable=SC2046 # A list of names.
scripts/setup.sh $(find test -name debian-packages.txt -exec cat {} +)
npm run --silent lint
[ $# -gt 0 ] || set -- --project unit --project boot
exec npx vitest run "$@"
