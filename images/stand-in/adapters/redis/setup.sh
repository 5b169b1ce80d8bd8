# shellcheck shell=bash
# redis:NAME, where the name is that of the service, the programs' prefix and the configuration's folder.
rename_service redis-server "$1"
ln -sf redis/redis.conf /etc/redis.conf
if [[ $1 != redis ]]; then
  ln -sfn redis "/etc/$1"
  ln -sf redis.conf "/etc/redis/$1.conf"
  for program in cli server; do ln -sf "redis-$program" "/usr/bin/$1-$program"; done
fi
