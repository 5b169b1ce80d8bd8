# shellcheck shell=bash
touch /etc/sysconfig/iptables
add_service iptables
