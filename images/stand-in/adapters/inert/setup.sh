# shellcheck shell=bash
# inert:NAME, for a service that has no counterpart here. Starting it gives a warning.
[[ " $RENAMED_SERVICES " == *" $1 "* ]] || add_service "$1"
