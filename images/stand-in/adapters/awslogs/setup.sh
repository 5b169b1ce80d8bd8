# shellcheck shell=bash
add_files
mkdir -p /etc/awslogs/config /var/lib/awslogs
for name in awslogs awslogsd; do
  [[ " $RENAMED_SERVICES " == *" $name "* ]] && continue
  sed s/AGENT/awslogs/ /opt/stackyard/log-agent.service >"$UNITS/$name.service"
  announce_service "$name"
done
