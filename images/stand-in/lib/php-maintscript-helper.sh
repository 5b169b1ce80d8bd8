# shellcheck shell=sh
# Takes the place of the file with which Debian's PHP packages turn their extensions on and off. That one keeps a list
# for each way of running PHP, at half a second an extension; Red Hat has the one /etc/php.d.

# Usage: php_invoke enmod|dismod VERSION SAPI EXTENSION
php_invoke() {
  mkdir -p /etc/php.d
  settings=/etc/php/$2/mods-available/$4.ini
  if [ "$1" = enmod ]; then
    priority=$(sed -n 's/^; *priority=//p' "$settings")
    ln -sf "$settings" "/etc/php.d/${priority:-20}-$4.ini"
  elif [ "$3" = ALL ]; then
    rm -f /etc/php.d/??-"$4".ini
  fi
}
