# shellcheck shell=bash
# mariadb:SERVICE. The service is `mysqld` when the package was MySQL's, and `mariadb` when it was MariaDB's.
add_files
mkdir -p /etc/my.cnf.d /var/log/mariadb
touch /var/log/mysqld.log
chown mysql:mysql /var/log/mariadb /var/log/mysqld.log
echo '# The configuration is in /etc/my.cnf.' >/etc/mysql/mariadb.cnf
rm -f /var/lib/mysql/debian-*.flag
chmod 755 /var/lib/mysql /usr/libexec/mariadb-prepare-db-dir
systemd-tmpfiles --create stand-in-mariadb.conf
for name in mariadb mysql mysqld; do remove_service "$name"; done
add_service "$1"
# MariaDB 10 answers to the old names as well.
if [[ $1 == mariadb ]]; then ln -s mariadb.service "$UNITS/mysqld.service"; fi
