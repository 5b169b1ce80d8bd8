# shellcheck shell=bash
# mail:NAME, for the mail server that Amazon Linux ships with.
add_service "$1"
