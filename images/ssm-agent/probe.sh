# shellcheck shell=bash
# Usage: probe.sh HOST[,HOST]...
# Prints the state of the SSM agent's service. If that runs, it then prints `HOST ADDRESS open|closed` for each host that
# it tries. Of hosts that are joined by commas, one is enough. The server sends this text, so no image holds it.
# It fails while the guest is on its way up or down, when the service's state tells nothing.
state=absent proxy=
facts=$(systemctl show -p LoadState,ActiveState,Environment,Job {,snap.amazon-ssm-agent.}amazon-ssm-agent.service) || exit
while IFS='=' read -r key value; do
  case $key=$value in
  Job=[1-9]*) exit 1 ;;
  ActiveState=active) state=running ;;
  LoadState=loaded | LoadState=masked) [[ $state == running ]] || state=stopped ;;
  Environment=*) [[ ${value,,} =~ https?_proxy=([a-z]+://)?([^@ ]*@)?([^:/ ]+):([0-9]+) ]] && proxy=("${BASH_REMATCH[@]:3}") ;;
  esac
done <<<"$facts"
[[ $state == running || $(systemctl is-system-running) =~ ^(starting|running|degraded)$ ]] || exit
# shellcheck source=/dev/null
source /etc/os-release
printf '%s\n%s\n%s\n' "$state" "${NAME-}" "${VERSION_ID-}"
[[ $state == running ]] || exit 0

try() {
  local host address
  for host in ${1//,/ }; do
    read -r address _ < <(timeout 5 getent ahostsv4 "${proxy[0]:-$host}")
    if [[ $address ]] && timeout 2 bash -c ": </dev/tcp/$address/${proxy[1]:-443}" 2>/dev/null; then
      echo "$host $address open"
      return
    fi
    echo "$host ${address:--} closed"
  done
}

for hosts; do try "$hosts" & done
wait
