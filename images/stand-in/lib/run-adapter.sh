# shellcheck shell=bash
# Usage: run-adapter.sh NAME [ARGUMENT]...
# Sources adapters/NAME/setup.sh with these functions to hand.

# shellcheck source=common.sh
source /opt/stackyard/stand-in/lib/common.sh
umask 022
ADAPTER=$STAND_IN/adapters/$1
shift

# Copies the adapter's files into place, but keeps what the template wrote there before it installed the package.
add_files() {
  cp -Rn "$ADAPTER/root/." /
}

add_user() {
  getent passwd "$1" >/dev/null || useradd --system --no-create-home --home-dir "$2" --shell /sbin/nologin "$1"
}

# Makes the adapter's unit file the named service.
add_service() {
  cp --remove-destination "$ADAPTER/unit.service" "$UNITS/$1.service"
  announce_service "$1"
}

remove_service() {
  rm -f "$UNITS/$1.service" "/etc/init.d/$1" /etc/rc?.d/[SK]??"$1"
}

rename_service() {
  if [[ -e $UNITS/$1.service ]]; then sed '/^Alias=/d' "$UNITS/$1.service" >"$UNITS/$2.service"; fi
  remove_service "$1"
  announce_service "$2"
}

# On Amazon Linux 1 a service is a script, which templates may run directly.
announce_service() {
  rm -f "/etc/init.d/$1"
  if [[ $RELEASE == 1 || $RELEASE == any ]]; then install -m 755 "$STAND_IN/lib/init-script.sh" "/etc/init.d/$1"; fi
  echo "$1.service"
}

# shellcheck source=/dev/null
source "$ADAPTER/setup.sh"
