# shellcheck shell=bash disable=SC2034
OWNER=postgres STOP_SIGNAL=INT
PROGRAMS=/usr/lib/postgresql/15/bin
SERVER=("$PROGRAMS/postgres" -D /srv/data '--listen_addresses=*' --unix_socket_directories=/tmp --ssl=on
  --ssl_cert_file=/etc/ssl/certs/ssl-cert-snakeoil.pem --ssl_key_file=/etc/ssl/private/ssl-cert-snakeoil.key)

# The superuser is RDS's own, which leaves the name postgres to the master user.
initialize() {
  runuser -u $OWNER -- env -C / $PROGRAMS/initdb -D /srv/data --username=rdsadmin --locale=C.UTF-8 --no-sync >/dev/null
  printf '%s\n' 'local all rdsadmin trust' 'host all all all scram-sha-256' >/srv/data/pg_hba.conf
}

check_options() {
  runuser -u $OWNER -- env -C / "${SERVER[@]}" "$@" -C port >/dev/null
}

run_statements() {
  $PROGRAMS/psql --host=/tmp --port="$(sed -n 's/^--port=//p' /srv/settings)" --username=rdsadmin --dbname=template1 \
    --quiet --set=ON_ERROR_STOP=1 --set=VERBOSITY=terse
}
