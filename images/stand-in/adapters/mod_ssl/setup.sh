# shellcheck shell=bash
add_files
[[ -e /etc/pki/tls/certs/localhost.crt ]] ||
  openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj "/CN=$HOSTNAME" \
    -keyout /etc/pki/tls/private/localhost.key -out /etc/pki/tls/certs/localhost.crt 2>/dev/null
