# shellcheck shell=bash
# Usage: step.sh FOLDER UNIT BYTES, with a shell script of that length on standard input that fills the folder.
# Runs a step of a document unless it has run, waits for its end, and prints its result in base64, a file to a line.
# A service runs the step, so it outlives the server, which then asks again. Status 75 means that it should ask later.
folder=$1 unit=$2 bytes=$3
later=75

is_going_down() {
  [[ -e /run/stackyard-ssm-reboot || $(systemctl is-system-running) == stopping ]]
}

setup=$(cat && echo .)
LC_ALL=C
((${#setup} == bytes + 1)) || exit $later
umask 077
mkdir -p "$folder" && cd "$folder" || exit

if [[ ! -e status ]]; then
  # A step that has begun is either still running, or was ended by a reboot and runs again.
  if [[ -e run.sh ]]; then
    while systemctl is-active --quiet "$unit"; do sleep 0.2; done
    [[ -e status ]] || ! is_going_down || exit $later
  fi
  if [[ ! -e status ]]; then
    eval "${setup%.}" || exit
    systemd-run --quiet --wait --collect --unit "$unit" --property KillMode=process /bin/bash "$folder/run.sh" >&2
  fi
fi
[[ -e status ]] || exit $later

cat status
for name in stdout stderr; do
  head -c 1000000 $name | base64 -w 0 && echo
done
for name in both trace; do
  tail -c 32768 $name 2>/dev/null | base64 -w 0 && echo
done
