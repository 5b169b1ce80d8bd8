#!/bin/sh
# Sets everything up, then checks format, lint and types, and runs the unit and boot tests even if that check failed.
# Arguments replace that choice of tests, as in `npm test -- --project long`.
set -eu
cd "$(dirname "$0")/.."
# shellcheck disable=SC2046 # A list of names.
scripts/setup.sh $(find test -name debian-packages.txt -exec cat {} +)
# The tests of SAM need AWS's translator, which Debian does not have.
if ! python3 -c 'import samtranslator' 2>/dev/null; then
  python=$PWD/node_modules/.cache/python
  if command -v micromamba >/dev/null; then
    [ -d "$python" ] || micromamba create -q -y -p "$python" -c conda-forge aws-sam-translator >&2
  else
    [ -d "$python" ] || python3 -m venv "$python"
    "$python/bin/pip" install -q aws-sam-translator >&2
  fi
  PATH=$python/bin:$PATH
fi
status=0
if [ $# = 0 ]; then
  set -- --project unit --project boot
  # On a new machine this builds the layers that all guests share, so that no test's time limit has to cover them.
  STACKYARD_EGRESS=packages STACKYARD_KVM=off bin/stackyard doctor &
fi
npm run --silent lint || status=1
wait
node_modules/.bin/vitest run "$@" || status=1
[ $status = 0 ] || echo 'The lint or the tests failed. See above.' >&2
exit $status
