# shellcheck shell=bash
# Templates download Compose into the folder of plugins, and edit the daemon's options.
mkdir -p /usr/libexec/docker/cli-plugins /etc/docker
[[ -e /usr/bin/dockerd ]] || ln -s /usr/sbin/dockerd /usr/bin/
[[ -e /etc/sysconfig/docker ]] || echo 'OPTIONS="--default-ulimit nofile=32768:65536"' >/etc/sysconfig/docker
sed -i 's,/etc/default/docker,/etc/sysconfig/docker,; s,DOCKER_OPTS,OPTIONS,' "$UNITS/docker.service"
announce_service docker
