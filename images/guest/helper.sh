#!/bin/sh
# Starts the CloudFormation helper that this file is named after.
export CFN_HELPER_PROGRAM="/opt/stackyard/bin/${0##*/}"
exec /opt/stackyard/bin/node --use-openssl-ca "/opt/stackyard/helpers/${0##*/}.cjs" "$@"
