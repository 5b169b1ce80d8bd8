# shellcheck shell=bash
# What the mount helper and umount share. A guest may not mount, so it asks the mount target to do it from outside.

# Names the file that holds the address and source of what is mounted at a folder.
record_of() {
  echo "/run/stackyard-mounts/$(md5sum <<<"$1" | cut -c-32)"
}

# Usage: ask ADDRESS ACTION [NAME=VALUE]...
# Prints why, if it fails. Only root may use the low port that it asks from.
ask() {
  local address=$1 action=$2 field fields=() answer
  shift 2
  for field; do fields+=(--data-urlencode "$field"); done
  answer=$(curl -q --silent --noproxy '*' --connect-timeout 15 --local-port "$((665 + RANDOM % 200))-1023" \
    --write-out ' %{http_code}' --get "${fields[@]}" "http://$address:2049/$action")
  case $? in
  0) [[ $answer == ' 204' ]] && return; printf %s "${answer% *}" ;;
  28) echo 'Connection timed out' ;;
  *) echo 'Connection refused' ;;
  esac
  return 1
}
