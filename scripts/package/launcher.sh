#!/bin/sh
# Starts the CloudFormation helper that this file is named after, on the runtime that was packed with it.
CFN_HELPER_PROGRAM=$(readlink -f "$0")
export CFN_HELPER_PROGRAM
runtime=${CFN_HELPER_PROGRAM%/bin/*}/lib/cfn-helpers
# The helpers choose their own authorities. The flag only keeps Node.js from parsing its built-in ones as well.
set -- "$runtime/node" --use-openssl-ca "$runtime/${CFN_HELPER_PROGRAM##*/}.cjs" "$@"
# With its own loader and libraries, the runtime does not depend on the server's C library.
[ -e "$runtime/system/ld.so" ] && exec "$runtime/system/ld.so" --library-path "$runtime/system" "$@"
exec "$@"
