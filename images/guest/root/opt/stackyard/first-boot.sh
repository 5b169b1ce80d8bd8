# shellcheck shell=bash
# What gives a guest its identity, in a container and in a virtual machine.

note_boot() {
  echo "${STACKYARD_GUEST:-}" >/etc/stackyard/booted
}

# An image that was baked from a guest has that guest's name in the note.
is_first_boot() {
  local name
  { read -r name </etc/stackyard/booted; } 2>/dev/null || return 0
  [[ $name != "${STACKYARD_GUEST:-}" ]]
}

# cloud-init's local stage would see that its cache is another instance's. That instance's logs would mislead a diagnosis.
forget_earlier_instance() {
  [[ -e /etc/stackyard/booted ]] && is_first_boot || return 0
  rm -f /var/lib/cloud/instance /var/log/{cloud-init-output,cfn-init,cfn-init-cmd,cfn-hup}.log
}

write_network_files() {
  is_first_boot || return 0
  echo "$HOSTNAME" >/etc/hostname
  [[ -e /etc/stackyard/booted && -s /etc/hosts ]] ||
    printf '127.0.0.1\tlocalhost localhost.localdomain\n::1\tlocalhost6 localhost6.localdomain6\n' >/etc/hosts
  rm -f /etc/resolv.conf
  printf 'search %s\nnameserver 169.254.169.253\noptions timeout:2 attempts:5\n' "$STACKYARD_DOMAIN" >/etc/resolv.conf
}

# Every bundle becomes a link to the system's, so that the boot script has one file to add our certificate to.
link_certificate_bundles() {
  local bundle=/etc/ssl/certs/ca-certificates.crt anchors=/usr/local/share/ca-certificates copy
  if [[ -d /etc/pki/ca-trust/extracted ]]; then
    bundle=/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem anchors=/etc/pki/ca-trust/source/anchors
  fi
  mkdir -p /etc/cfn
  ln -s "$anchors" /etc/stackyard/ca-anchors
  for copy in /etc/stackyard/ca-bundle.pem /etc/cfn/ca-override.pem \
    /usr/lib/python3*/*-packages/{awscli/botocore,botocore,certifi}/cacert.pem; do
    ln -sf "$bundle" "$copy"
  done
}

# Does by hand what update-ca-certificates takes a second for. The anchor keeps the trust when that runs later.
trust_certificate() {
  is_first_boot || return 0
  local anchor=/etc/stackyard/ca-anchors/stackyard.crt hash
  base64 -d <<<"$STACKYARD_CA" >"$anchor"
  # openssl would first parse the system's whole bundle.
  hash=$(SSL_CERT_FILE=/dev/null openssl x509 -noout -hash -in "$anchor" 2>/dev/null) || return 0
  ln -sf "$anchor" "/etc/ssl/certs/$hash.0"
  printf '%s\n' "$(<"$anchor")" >>/etc/stackyard/ca-bundle.pem
}

# cloud-init's local stage, which does not run here, would clear what the last boot left.
forget_last_boot() {
  rm -f /var/lib/cloud/data/{status,result}.json /var/lib/cloud/instance/boot-finished
}
