# shellcheck shell=bash
/opt/stackyard/bin/install-cloudwatch-agent
announce_service amazon-cloudwatch-agent
printf '%s\n' /etc/systemd/system/amazon-cloudwatch-agent.service {/opt/aws/amazon-cloudwatch-agent,/usr}/bin/amazon-cloudwatch-agent-ctl
