# shellcheck shell=bash
# Debian keeps these off root's PATH.
ln -sf /usr/games/* /usr/bin/
