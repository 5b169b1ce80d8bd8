# shellcheck shell=bash
# php:SAPI. Debian configures each way of running PHP apart; Red Hat has one /etc/php.ini and one /etc/php.d.
mkdir -p /var/lib/php/session
chmod 1733 /var/lib/php/session
[[ -e /etc/php.ini ]] || cp /usr/lib/php/8.2/php.ini-production /etc/php.ini
rm -rf "/etc/php/8.2/$1/conf.d"
ln -s /etc/php.d "/etc/php/8.2/$1/conf.d"
ln -sf /etc/php.ini "/etc/php/8.2/$1/php.ini"

# Debian's PHP always has OPcache, which serves a changed script's old code for a while. Before 2023 it had to be asked for.
[[ $RELEASE == 2023 || -e $STATE/adapters/opcache ]] || find /etc/php.d -type l -name '*-opcache.ini' -delete
