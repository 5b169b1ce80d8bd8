#!/bin/sh
set -eu

cp -R bundle/machine.cjs program/agent.py program/identity.sh program/name-volumes.sh program/read-files \
  program/unpack-root.sh /opt/machine/
