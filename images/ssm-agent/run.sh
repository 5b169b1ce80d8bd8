# shellcheck shell=bash
# Runs the _script.sh beside it as the SSM agent does: as root, with no HOME, and by /bin/sh unless it names a program.
folder=${0%/*}
# shellcheck source=/dev/null
source "$folder/settings"
cd "$folder" || exit
: >trace
: >both
: >>stdout
: >>stderr

start() {
  local shell=(/bin/sh -c)
  cd "$WORKING_DIRECTORY" || return 1
  # Bash reads no BASH_ENV under the name sh.
  if [[ /bin/sh -ef /bin/bash && $(head -n 1 "$folder/_script.sh") =~ ^([^#]|#[^!]|#?$|#!\ */bin/sh\ *$) ]]; then
    shell=(env STACKYARD_POSIX=yes /bin/bash)
  fi
  BASH_ENV=$folder/bash-env timeout --signal KILL "$TIMEOUT_SECONDS" "${shell[@]}" "$folder/_script.sh" </dev/null \
    >>"$folder/stdout" 2>>"$folder/stderr"
}

# Bash would add a line of its own about a process that was killed.
(start) 2>both
status=$?
grep -s ': cd: ' both >>stderr
{ tail -n 15 stdout; tail -n 15 stderr; } >both
if ((status == 194)); then
  : >/run/stackyard-ssm-reboot
  exec systemctl --no-block reboot
fi
((status == 137 && SECONDS >= TIMEOUT_SECONDS)) && status=timeout
echo "$status" >status.new
mv status.new status
