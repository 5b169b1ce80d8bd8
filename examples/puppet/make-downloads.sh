#!/bin/sh
# Usage: make-downloads.sh FOLDER
# Fills the folder with what the template downloads: a manifest, and a repository of one gem.
set -eu

mkdir -p "$1/gems"
folder=$(cd "$1" && pwd)
cd "$(dirname "$0")"
cp site.pp "$folder"
(cd banner && gem build --silent banner.gemspec --output "$folder/gems/banner-1.0.0.gem")
gem generate_index --silent --directory "$folder"
