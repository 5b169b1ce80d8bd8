#!/bin/bash
# Usage: compile-table.sh RELEASE TABLE...
# Prints, for lib/packages.sh to source, the rows that hold for a release: one for each name, with Debian's version.
# KNOWN has the names of all releases.
set -euo pipefail

release=$1
shift
declare -A TABLE KNOWN versions

while read -r package version; do
  version=${version#*:}
  versions[$package]=${version%%[-+~]*}
done < <(apt-cache dumpavail | awk '/^Package:/ { name = $2 } /^Version:/ { print name, $2 }')

# Sets `needs` to the repositories of which one must be enabled, or `-`. Fails if the release lacks the package.
find_needs() {
  needs=-
  [[ $release == any || $1 == '*' || ,$1, == *",$release,"* ]] && return
  [[ ,$1, =~ ,$release\+([^,]+), ]] && needs=${BASH_REMATCH[1]}
}

while read -r releases pattern debian adapters; do
  names=()
  eval "names=($pattern)"
  for name in "${names[@]}"; do KNOWN[$name]=1; done
  find_needs "$releases" || continue
  for name in "${names[@]}"; do
    packages=${debian//=/$name}
    for package in ${packages//,/ }; do
      [[ $package == - || -v versions[$package] ]] || echo "Debian no longer has $package, which $name needs" >&2
    done
    TABLE[$name]="$needs ${versions[${packages%%,*}]:-1.0} $packages ${adapters:--}"
  done
done < <(grep -hvE '^(#|$)' "$@")

declare -p TABLE KNOWN | sed 's/^declare -A/declare -gA/'
