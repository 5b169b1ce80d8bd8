# shellcheck shell=bash
# program:DEBIAN_NAME:NAME
[[ -e /usr/bin/$2 ]] || ln -s "$1" "/usr/bin/$2"
