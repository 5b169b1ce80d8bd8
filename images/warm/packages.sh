#!/bin/bash
# Usage: packages.sh download|install MANAGER:NAME...
# Puts into a guest image those of the packages that its own sources have. The rest are left for cfn-init to install,
# or to fail on. `download` has the host's network and runs nothing from a package; `install` has no network.
# shellcheck source-path=SCRIPTDIR/../stand-in/lib
set -e
export DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1

step=$1
shift
# The names that `download` found, for `install`.
found=/etc/stackyard/warm-packages

stand_in_download() {
  local name debian=()
  for name; do
    # Not a name that the table lacks, or one with a version: installing these gives a warning.
    if read_row "$name" && is_available && ! is_refused; then echo "$name" >>"$found" && debian+=("${DEBIAN[@]}"); fi
  done
  run_apt install --download-only --no-upgrade "${debian[@]}"
}

stand_in_install() {
  yum -y install "$@"
}

apt_download() {
  local name
  for name; do
    if apt-cache -o APT::Cmd::Pattern-Only=true show "$name" 2>/dev/null | grep -q '^Filename:'; then echo "$name"; fi
  done >"$found"
  xargs apt-get -qy install --download-only --no-upgrade <"$found"
}

apt_install() {
  apt-get -qy install --no-upgrade "$@"
}

dnf_download() {
  local name
  for name; do
    if dnf -q list --available "$name" >/dev/null 2>&1; then echo "$name"; fi
  done >"$found"
  xargs --no-run-if-empty dnf -y install --downloadonly <"$found"
}

dnf_install() {
  dnf -y --cacheonly install "$@"
}

if [[ -d /opt/stackyard/stand-in ]]; then
  system=stand_in manager=yum
  # shellcheck source=../stand-in/lib/packages.sh
  source /opt/stackyard/stand-in/lib/packages.sh
elif [[ -x /usr/bin/apt-get ]]; then
  system=apt manager=apt
else
  system=dnf manager=yum
fi

names=()
if [[ $step == download ]]; then
  : >"$found"
  for package; do
    if [[ $package == "$manager":* ]]; then names+=("${package#*:}"); fi
  done
else
  mapfile -t names <"$found"
fi
if ((${#names[@]} > 0)); then "${system}_$step" "${names[@]}"; fi

# The lists may have been refreshed, and are again as old as the image.
if [[ $system != dnf ]]; then touch /var/lib/apt/lists-from-image; fi
# A package may have made these, and each guest makes its own.
rm -f /etc/ssh/ssh_host_* /var/lib/dbus/machine-id /var/lib/systemd/random-seed
: >/etc/machine-id
