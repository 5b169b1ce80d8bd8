#!/bin/sh
exec /opt/stackyard/bin/warn-lenient "${0##*/} does nothing in the stand-in for Amazon Linux."
