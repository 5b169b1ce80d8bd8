# shellcheck shell=bash
# init-script:NAME, for a service that has the same name on both systems.
announce_service "$1"
