# shellcheck shell=bash
/opt/stackyard/bin/install-helpers /opt/aws/bin /usr/bin
cp /opt/stackyard/cfn-hup.service "$UNITS/"
announce_service cfn-hup
