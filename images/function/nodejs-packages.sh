#!/bin/sh
# Puts Node.js and the AWS SDK where Lambda has them.
set -eu

mkdir -p /var/lang/bin /var/runtime
mv binary/* /var/lang/bin/node
chmod 755 /var/lang/bin/node
tar -xf sdk/*.tar --no-same-owner -C /var/runtime
chmod -R a+rX /var/runtime
# Lambda lets ES modules import from layers and the SDK, though Node.js reads NODE_PATH only for `require`.
ln -s /opt/nodejs/node_modules /var/node_modules
ln -s /var/runtime/node_modules /node_modules
/var/lang/bin/node -p '"AWS SDK " + require("@aws-sdk/client-sts/package.json").version'
