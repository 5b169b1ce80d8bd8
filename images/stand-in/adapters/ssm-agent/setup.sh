# shellcheck shell=bash
/opt/stackyard/bin/install-ssm-agent
announce_service amazon-ssm-agent
