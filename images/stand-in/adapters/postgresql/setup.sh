# shellcheck shell=bash
# postgresql:SERVICE
add_files
chmod 755 /usr/bin/postgresql-setup
install -d -o postgres -g postgres -m 700 /var/lib/pgsql /var/lib/pgsql/data
usermod --home /var/lib/pgsql postgres >/dev/null
ln -sf /usr/lib/postgresql/15/bin/{initdb,pg_ctl,postgres} /usr/bin/
remove_service postgresql
add_service "$1"
