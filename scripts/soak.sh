#!/bin/sh
# Kills the server at the moments of many seeds, with and without guests. CI runs the first seed alone.
set -eu
cd "$(dirname "$0")/.."
export STACKYARD_TEST_SEEDS="${STACKYARD_TEST_SEEDS:-1-6}"
exec scripts/test.sh --project long test/long/kill
