#!/bin/bash
# Runs in the virtual machine, as an ordinary user: checks that the host is what it should be, then uses Stackyard on
# the engine $1. The first step that fails ends it.
set -euo pipefail
engine=$1
export STACKYARD_EGRESS=none

# expect WHAT PATTERN COMMAND...: the command succeeds, and its output has the pattern.
expect() {
  local output
  if output=$("${@:3}") && grep -Eq -- "$2" <<<"$output"; then
    printf '%s: ok at %d s: %s\n' "$engine" "$SECONDS" "$1"
  else
    printf '%s\n%s: FAILED: %s\n' "$output" "$engine" "$1"
    tail -n 30 ~/.local/share/stackyard/server.log
    exit 1
  fi
}

expect 'an ordinary user' '^[1-9]' id -u
expect 'a login session' '^user$' loginctl show-session --value --property Class "${XDG_SESSION_ID:-none}"
expect 'cgroup v2 alone' '^cgroup2fs$' stat --file-system --format %T /sys/fs/cgroup
expect 'AppArmor' '^Yes$' aa-enabled
if [[ $engine == podman ]]; then
  expect 'rootless, with crun and systemd' '^true crun systemd$' \
    podman info --format '{{.Host.Security.Rootless}} {{.Host.OCIRuntime.Name}} {{.Host.CgroupManager}}'
else
  expect 'AppArmor confines containers' '^docker-default \(enforce\)$' docker run --rm --network none \
    "$(head -n 1 /images.stamp)" cat /proc/self/attr/current
fi

expect 'doctor' "^ok +Container runtime: ${engine^} .*cgroup v2" stackyard doctor
up() { stackyard up --json /usr/local/lib/node_modules/stackyard/examples/web-server.yaml | tee ~/up.json; }
expect 'up' '"status": "CREATE_COMPLETE"' up
url=$(node -p 'require(process.argv[1]).urls.WebsiteURL' ~/up.json)
expect "the page at $url" '<h1>Hello from Stackyard</h1>' curl --silent --show-error --fail --max-time 60 "$url"
expect 'exec, and no unit has failed' '^running$' stackyard exec web-server/Server -- systemctl is-system-running --wait
expect 'root may name the guest, and only root may bind port 80' '^renamed 1024$' stackyard exec web-server/Server -- \
  sh -c 'hostnamectl set-hostname renamed && echo "$(hostname) $(cat /proc/sys/net/ipv4/ip_unprivileged_port_start)"'
expect 'down' '"status": "DELETE_COMPLETE"' stackyard down --json web-server
stackyard stop
expect 'no guest is left' '^$' "$engine" ps --all --quiet --filter label=stackyard.instance
