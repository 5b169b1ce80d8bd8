#!/bin/bash
# Gives a database's image the entry points of a guest's, and an empty data folder.
set -euo pipefail

install -D -m 755 -t /opt/stackyard/bin common/{boot,supervise,administer} guest/unprivileged
install -D -m 644 engine/engine.sh /opt/stackyard/engine.sh
# shellcheck source=../mariadb/engine.sh
source engine/engine.sh
install -d -m 700 -o "$OWNER" /srv/data
adduser --quiet "$OWNER" ssl-cert
initialize
