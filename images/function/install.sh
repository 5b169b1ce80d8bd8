#!/bin/sh
# Adds the agent to a function's image, and our runtime if the base is not AWS's.
set -eu

install -m 644 agent/sandbox.cjs /opt/stackyard/sandbox.cjs
/opt/stackyard/bin/node --check /opt/stackyard/sandbox.cjs
mkdir -p /var/task /var/runtime /etc/ssl
if [ -d runtime ]; then
  cp runtime/* /var/runtime
  chmod 755 /var/runtime/bootstrap
fi
test -x /var/runtime/bootstrap
# The agent adds the home's authority to Amazon Linux's bundle.
bundle=/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem
if [ ! -e $bundle ]; then
  install -D /etc/ssl/certs/ca-certificates.crt $bundle
  mkdir -p /etc/pki/tls/certs
  for path in /etc/pki/tls/cert.pem /etc/pki/tls/certs/ca-bundle.crt /var/runtime/ca-cert.pem; do ln -s $bundle $path; done
fi
chmod 644 $bundle
grep -q :993: /etc/passwd || echo 'sbx_user1051:x:993:990::/home/sbx_user1051:/sbin/nologin' >>/etc/passwd
# On Lambda, only /tmp can be written to.
chmod 755 /var/tmp
