# shellcheck shell=bash
agent=/opt/aws/amazon-cloudwatch-agent
mkdir -p "$agent"/{etc/amazon-cloudwatch-agent.d,logs}
install -D -m 755 "$ADAPTER/control.sh" "$agent/bin/amazon-cloudwatch-agent-ctl"
ln -sf "$agent/bin/amazon-cloudwatch-agent-ctl" /usr/bin/
