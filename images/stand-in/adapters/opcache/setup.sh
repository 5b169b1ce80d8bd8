# shellcheck shell=bash
ln -sf /etc/php/8.2/mods-available/opcache.ini /etc/php.d/10-opcache.ini
