# shellcheck shell=bash
# rename:DEBIAN_NAME:NAME
rename_service "$1" "$2"
