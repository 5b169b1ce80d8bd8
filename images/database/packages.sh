#!/bin/sh
# Installs the packages that it is given, and starts nothing.
set -eu
export DEBIAN_FRONTEND=noninteractive

printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d
# Our own cluster is made later, with another superuser than Debian's.
mkdir -p /etc/postgresql-common/createcluster.d
echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/stackyard.conf

apt-get -q update
apt-get -qy --no-install-recommends -o Dpkg::Options::=--force-unsafe-io install ssl-cert tzdata "$@"
apt-get clean
rm -rf /var/lib/apt/lists/* /var/lib/mysql
