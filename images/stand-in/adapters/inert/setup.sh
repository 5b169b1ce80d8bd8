# shellcheck shell=bash
# inert:NAME, for a service that has no counterpart here. Starting it gives a warning.
add_service "$1"
