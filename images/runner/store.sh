#!/bin/sh
# Unpacks the archives in store/layers into an image store of Podman's, and adds the store's index if it is given.
#
# A layer deletes a file by a whiteout, which the runner's own file system would take for one of its own and hide. So
# whiteouts are only listed here, and the `podman` wrapper makes them, in the folder that Podman mounts right below the
# layer: diff1. There a folder's whiteout also does the work of the mark that makes the folder opaque.
set -eu
store=/usr/local/share/stackyard/images

list_whiteouts() {
  tar -tf "$1" --quoting-style=literal | sed -E "s,^(\./)?,$2/," |
    sed -nE 's,/\.wh\.\.wh\.\.opq$,,p; t; s,/\.wh\.([^/]+)$,/\1,p' | LC_ALL=C sort -u |
    awk '{ for (above = $0; sub("/[^/]*$", "", above); ) if (above in listed) next; listed[$0]; print }'
}

mkdir -p $store/overlay/l
for archive in store/layers/*; do
  id=${archive##*/}
  mkdir -p "$store/overlay/$id/diff"
  tar -xpf "$archive" -C "$store/overlay/$id/diff" --numeric-owner --xattrs --xattrs-include=security.capability \
    --exclude='.wh.*' --anchored --exclude='dev/?*' --exclude='./dev/?*'
  ln -s "../$id/diff" "$store/overlay/l/$id"
  list_whiteouts "$archive" "$id" >whiteouts
  if [ -s whiteouts ]; then ln -s "/run/stackyard-runner/whiteouts/$id" "$store/overlay/$id/diff1"; fi
  cat whiteouts >>$store/whiteouts
  rm "$archive"
done
if [ -d store/index ]; then cp -R store/index/. $store; fi
