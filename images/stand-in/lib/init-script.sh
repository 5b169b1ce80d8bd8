#!/bin/sh
exec /usr/sbin/service "${0##*/}" "$@"
