#!/bin/bash
# Usage: compile-table.sh RELEASE TABLE... <DEBIAN_INDEX
# Prints, for lib/packages.sh to source, the rows that hold for a release: one for each name, with Debian's version.
# KNOWN has the names of all releases.
set -euo pipefail

release=$1
shift
declare -A TABLE KNOWN versions
names=()

# Bash would take seconds to read Debian's 60,000 packages line by line.
entries=$(awk '/^Package:/ { name = $2 }
  /^Version:/ { sub(/^[^:]*:/, "", $2); sub(/[-+~].*/, "", $2); print name "=" $2 }')
for entry in $entries; do versions[${entry%=*}]=${entry#*=}; done

# Sets `needs` to the repositories of which one must be enabled, or `-`. Fails if the release lacks the package.
find_needs() {
  needs=-
  [[ $release == any || $1 == '*' || ,$1, == *",$release,"* ]] && return
  [[ ,$1, =~ ,$release\+([^,]+), ]] && needs=${BASH_REMATCH[1]}
}

# What `@` stands for after each of these words, in each release.
declare -A suffixes=(
  [php 1]='54,55,56,70,71,72,73' [php 2023]='8.1,8.2,8.3,8.4'
  [python 1]='2,26,27,3,34,35,36,38' [python 2]='2,27,3,34,36,37,38' [python 2023]='3,39,3.9,3.11,3.12,3.13'
  [ruby 1]='18,19,20,21,22,23,24' [ruby 2023]='3.2,3.4'
)

# Usage: expand PATTERN RELEASE. Sets `names`.
expand() {
  local pattern=$1 word list
  for word in php python rubygems rubygem ruby; do
    [[ $pattern == *$word@* ]] || continue
    local family=${word%gem*}
    list=${suffixes[$family $2]:-}
    [[ $2 == any ]] && list=${suffixes[$family 1]},${suffixes[$family 2]:-},${suffixes[$family 2023]}
    pattern=${pattern//$word@/$word{,$list\}}
  done
  eval "names=($pattern)"
}

while read -r releases pattern debian adapters; do
  expand "$pattern" any
  for name in "${names[@]}"; do KNOWN[$name]=1; done
  find_needs "$releases" || continue
  expand "$pattern" "$release"
  for name in "${names[@]}"; do
    packages=${debian//=/$name}
    TABLE[$name]="$needs ${versions[${packages%%,*}]:-1.0} $packages ${adapters:--}"
  done
done < <(grep -hvE '^(#|$)' "$@")

declare -p TABLE KNOWN | sed 's/^declare -A/declare -gA/'
