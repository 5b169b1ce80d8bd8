#!/bin/sh
# Installs what a checkout needs: its npm packages, the build, and a container runtime if there is none.
# Further Debian packages may be named as arguments.
set -eu
cd "$(dirname "$0")/.."

has() { command -v "$1" >/dev/null 2>&1; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
has_engine() { [ -n "${DOCKER_HOST:-}" ] || has podman || { has docker && docker info >/dev/null 2>&1; }; }

engine="podman runc uidmap mmdebstrap"
[ "$(id -u)" = 0 ] || engine="$engine dbus-user-session slirp4netns"
if has_engine; then wanted="$*"; else wanted="$engine $*"; fi
missing=
for package in $wanted; do
  [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
done

if [ -n "$missing" ]; then
  if ! has apt-get; then
    echo "This system has no apt. Install Docker or Podman and the equivalents of:$missing" >&2
    exit 1
  fi
  has_engine || echo "No container runtime was found, and Stackyard needs one to boot instances." >&2
  echo "Installing with apt:$missing" >&2
  as_root apt-get update -qq
  # shellcheck disable=SC2086
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
fi

# npm's install runs the build.
if [ ! -f node_modules/.package-lock.json ] || [ -n "$(find package-lock.json -newer node_modules/.package-lock.json)" ]; then
  echo "Installing npm packages and building." >&2
  npm ci --include=dev --no-audit --no-fund >&2
else
  node scripts/build.mjs
fi
