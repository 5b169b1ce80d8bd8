#!/bin/sh
# The package lists are as old as the image. If an install fails before they were ever refreshed, refresh and retry.
apt_get=/usr/bin/apt-get
[ -x "$apt_get" ] || apt_get=/opt/stackyard/debian/apt-get
marker=/var/lib/apt/lists-from-image

case " $* " in
*' update '*) "$apt_get" "$@" && rm -f "$marker" ;;
*' install '*)
  "$apt_get" "$@" && exit
  status=$?
  [ "$status" = 100 ] && rm "$marker" 2>/dev/null && "$apt_get" -qq update || exit "$status"
  exec "$apt_get" "$@"
  ;;
*) exec "$apt_get" "$@" ;;
esac
