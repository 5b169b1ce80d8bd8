#!/bin/sh
# Installs npm, and the packages that Stackyard loads.
set -eu

mkdir -p /usr/local/lib/stackyard
tar -xf archive/* -C /usr/local/lib/stackyard --no-same-owner
ln -s /opt/stackyard/bin/node /usr/local/bin/node
for program in npm npx; do
  ln -s "/usr/local/lib/stackyard/node_modules/npm/bin/$program-cli.js" "/usr/local/bin/$program"
done
npm --version
