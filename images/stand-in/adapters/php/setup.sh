# shellcheck shell=bash
# php:SAPI. Debian configures each way of running PHP apart; Red Hat has one /etc/php.ini and one /etc/php.d.
mkdir -p /etc/php.d /var/lib/php/session
chmod 1733 /var/lib/php/session
[[ -e /etc/php.ini ]] || cp /usr/lib/php/8.2/php.ini-production /etc/php.ini
sapi=/etc/php/8.2/$1
if [[ ! -L $sapi/conf.d ]]; then
  cp -an "$sapi/conf.d/." /etc/php.d/
  rm -r "$sapi/conf.d"
  ln -s /etc/php.d "$sapi/conf.d"
fi
ln -sf /etc/php.ini "$sapi/php.ini"
