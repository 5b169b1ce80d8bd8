# shellcheck shell=bash disable=SC2034
OWNER=mysql STOP_SIGNAL=TERM
STORAGE=(--datadir=/srv/data --innodb-log-file-size=16M)
SERVER=(mariadbd --no-defaults "${STORAGE[@]}" --socket=/tmp/mysql.sock --skip-name-resolve
  --character-set-server=utf8mb4 --max-allowed-packet=64M
  --ssl-cert=/etc/ssl/certs/ssl-cert-snakeoil.pem --ssl-key=/etc/ssl/private/ssl-cert-snakeoil.key)

initialize() {
  mariadb-install-db --no-defaults "${STORAGE[@]}" --user=$OWNER --skip-test-db --skip-name-resolve >/dev/null
}

check_options() {
  "${SERVER[@]}" "$@" --user=$OWNER --datadir=/tmp --log-warnings=0 --help --verbose >/dev/null
}

run_statements() {
  mariadb --no-defaults --socket=/tmp/mysql.sock --skip-print-query-on-error
}
