#!/bin/sh
# Usage: scripts/wordpress-tarball.sh [FILE]
# Makes the equivalent of WordPress's latest.tar.gz from Debian's packages, for `serve --mirror`, without installing
# them. Needs a Debian host whose package lists are up to date.
set -eu

output=$(realpath "${1:-wordpress.tar.gz}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Debian's WordPress links to files of other packages where the original has copies.
theme=$(apt-cache depends wordpress | grep -o 'wordpress-theme-[a-z]*' | head -n 1)
libraries=$(apt-cache depends wordpress | sed -nE 's/.*Depends: (libjs-.*|php-getid3|ca-certificates)$/\1/p')
# shellcheck disable=SC2086 # A list of names.
apt-get -qq -o APT::Sandbox::User="$(id -un)" download wordpress "$theme" $libraries
for package in *.deb; do dpkg-deb --extract "$package" root; done

site=root/usr/share/wordpress
mkdir -p root/etc/ssl/certs
cat root/usr/share/ca-certificates/mozilla/*.crt >root/etc/ssl/certs/ca-certificates.crt
rm -f "$site/wp-config.php" "$site/.htaccess"
find root -type l -lname '/*' | while read -r link; do ln -sfn "$work/root$(readlink "$link")" "$link"; done
find "$site" -xtype l -delete

tar --create --gzip --dereference --hard-dereference --owner=0 --group=0 --file "$output" -C "${site%/*}" wordpress
echo "$output"
