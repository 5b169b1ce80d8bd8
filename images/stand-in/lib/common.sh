# shellcheck shell=bash disable=SC2034 # The files that source this one use its variables.
# What all the front ends share.

STAND_IN=/opt/stackyard/stand-in
STATE=/var/lib/stackyard
UNITS=/lib/systemd/system
read -r RELEASE <"$STAND_IN/release"
# shellcheck source=/dev/null
source /etc/stackyard/facts
PATH=/usr/sbin:/usr/bin

die() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Whether this image plays one of the given releases.
plays() {
  [[ $RELEASE == any || " $* " == *" $RELEASE "* ]]
}

# Usage: warn_lenient NAME MESSAGE. Says that something succeeds here which may fail on AWS, or do more there.
warn_lenient() {
  /opt/stackyard/bin/warn-lenient "$@"
}

# Whether systemd has a unit file for a service, rather than only a script in /etc/init.d.
has_unit() {
  local folder unit=$1
  [[ $unit == *.@(service|socket|timer|target) ]] || unit+=.service
  for folder in /etc/systemd/system "$UNITS" /usr/local/lib/systemd/system; do
    [[ -e $folder/${unit/@*./@.} ]] && return
  done
  return 1
}

repository_enabled() {
  [[ -e $STATE/repositories/$1 || ,${EXTRA_REPOSITORIES:-}, == *",$1,"* ]] ||
    grep -qsE '^enabled *= *1' "/etc/yum.repos.d/$1.repo"
}

enable_repository() {
  : >"$STATE/repositories/$1"
}
