#!/bin/sh
# Runs a build step behind a proxy. The authorities that the host trusts hold for this step alone, and are in no layer.
set -eu

for bundle in "$PWD"/host-trust/*; do
  export SSL_CERT_FILE="$bundle" CURL_CA_BUNDLE="$bundle" NODE_EXTRA_CA_CERTS="$bundle" PIP_CERT="$bundle"
done
export APT_CONFIG="$PWD/host-trust/apt.conf"
echo "Acquire::https::CaInfo \"$SSL_CERT_FILE\";" >"$APT_CONFIG"
# dnf takes this setting from no variable.
[ ! -f /etc/dnf/dnf.conf ] || sed -i "/^\[main\]/a sslcacert=$SSL_CERT_FILE" /etc/dnf/dnf.conf

"$@"

[ ! -f /etc/dnf/dnf.conf ] || sed -i "\|^sslcacert=$SSL_CERT_FILE\$|d" /etc/dnf/dnf.conf
