#!/bin/bash
# Usage: ucf [OPTION]... NEW_FILE DESTINATION
# Debian's ucf merges configuration files across upgrades, slowly. The stand-in never upgrades.
[[ " $* " == *' --purge '* || -e ${*: -1} ]] || install -D -m 644 "${@: -2}"
