# shellcheck shell=bash disable=SC2153 # packages.sh sets NAME.
# The yum commands that change what is installed.

confirm() {
  local answer=
  [[ $ASSUME == yes ]] && return
  if [[ $ASSUME != no ]]; then
    printf 'Is this ok %s: ' "$([[ $DIALECT == dnf ]] && echo '[y/N]' || echo '[y/d/N]')"
    read -r answer
  fi
  [[ ${answer,,} == y || ${answer,,} == yes ]] && return
  [[ $DIALECT == dnf ]] && die 'Operation aborted.'
  die 'Exiting on user command'
}

# Usage: transact Installing|Removing Installed|Removed FUNCTION NAME...
transact() {
  local doing=$1 done=$2 action=$3 name
  shift 3
  say 'Dependencies Resolved' '' "$doing:"
  for name; do read_row "$name" && say "$(printf ' %-30s %-8s %s' "$NAME" "$ARCH" "$(full_version)")"; done
  confirm
  "$action" "$@"
  say '' "$done:"
  for name; do
    read_row "$name"
    say "  $NAME.$ARCH 0:$(full_version)"
    printf '%(%b %d %T)T %s: %s\n' -1 "$done" "$NAME-$(full_version).$ARCH" >>/var/log/yum.log
  done
  say '' 'Complete!'
}

nothing_to_do() {
  if [[ $DIALECT == dnf ]]; then say 'Dependencies resolved.' 'Nothing to do.' 'Complete!'; else say 'Nothing to do'; fi
}

report_missing() {
  if [[ $DIALECT == dnf ]]; then say "No match for argument: $1"; else say "No package $1 available."; fi
  if resolve "$1"; then echo "$NAME is available once this is enabled: ${NEEDS//|/ or }" >&2; fi
}

yum_install() {
  local spec specs=() wanted=() missing=() satisfied=
  # Files come first, since one may be what another requires.
  for spec; do
    if [[ $spec == *.rpm ]]; then spec=$(package_in_file "$spec") || exit; fi
    specs+=("$spec")
  done
  for spec in "${specs[@]}"; do
    case $spec in
    @*) spec=$(group_name "${spec#@}") ;;
    /?(usr/)?(s)bin/*) spec=${spec##*/} ;; # Most programs are in a package of their own name.
    perl\(*\)) spec=${spec//::/-} spec=perl-${spec:5:-1} ;;
    dnf-command\(*\)) spec=dnf-plugins-core ;;
    esac
    while read -r spec; do
      if ! resolve_or_guess "$spec" || ! { is_installed || is_available; }; then
        missing+=("$spec")
        report_missing "$spec"
        continue
      fi
      replace_minimal_build || continue
      warn_of_differences
      if is_installed; then
        satisfied=1
        echo "$NAME" >>"$STATE/installed"
        say "Package $NAME-$(full_version).$ARCH already installed and latest version"
      else
        wanted+=("$NAME")
      fi
    done < <(expand_wildcard "$spec")
  done

  # dnf refuses if any name is unknown; yum only if all are.
  [[ $DIALECT == dnf && $STRICT && ${#missing[@]} -gt 0 ]] && die "Error: Unable to find a match: ${missing[*]}"
  if ((${#wanted[@]} > 0)); then
    transact Installing Installed install_packages "${wanted[@]}"
  elif [[ $satisfied || $DIALECT == dnf ]]; then
    nothing_to_do
  else
    die 'Error: Nothing to do'
  fi
}

# Fails if the package is to be skipped.
replace_minimal_build() {
  if [[ $ERASING ]]; then
    : >"$STATE/swapped/${NAME%-full}"
  elif is_refused; then
    [[ $STRICT ]] || return 1
    die 'Error: ' " Problem: problem with installed package $NAME-minimal" \
      "  - package $NAME-minimal from @System conflicts with $NAME provided by $NAME from amazonlinux" \
      "(try to add '--allowerasing' to command line to replace conflicting packages or '--skip-broken' to skip uninstallable packages)"
  fi
}

warn_of_differences() {
  if [[ $GUESSED ]]; then
    warn_lenient unknown-package \
      "The stand-in does not know whether Amazon Linux has a package $NAME. Debian's ${DEBIAN[0]} was used."
  elif [[ $ASKED_VERSION && $(full_version) != "$ASKED_VERSION"* ]]; then
    warn_lenient package-version "The template asks for $NAME $ASKED_VERSION. The stand-in has $VERSION, which was used."
  elif ((${#DEBIAN[@]} > 0)); then
    warn_of_runtime
  fi
}

# Debian has one version of each runtime, which plays all of Amazon Linux's.
warn_of_runtime() {
  local -A debian=([java]=17 [nodejs]=18 [php]=8.2 [python]=3.11 [ruby]=3.1)
  [[ $NAME =~ ^(java)-(1\.)?([0-9]+) || $NAME =~ ^(nodejs|php|python|ruby)()([0-9.]*)$ ]] || return 0
  local runtime=${BASH_REMATCH[1]} real=${BASH_REMATCH[3]} topic
  # The server tells of the system's own Python, and only if the bootstrap runs it.
  [[ $runtime == python && ${#real} -lt 2 ]] && return
  if [[ -z $real ]]; then
    [[ " $RUNTIMES " =~ \ $runtime=([0-9.]+) ]] && real=${BASH_REMATCH[1]}
    for topic in "$STATE/repositories/$runtime"[0-9]*; do [[ -e $topic ]] && real=${topic##*/"$runtime"}; done
  fi
  [[ $runtime == @(java|nodejs) || $real == *.* || -z $real ]] || real=${real::1}.${real:1}
  if [[ $real && $real != "${debian[$runtime]}" ]]; then
    warn_lenient runtime-version "The package $NAME is $runtime $real on AWS, and ${debian[$runtime]} in the stand-in."
  fi
}

yum_remove() {
  local spec unwanted=()
  for spec; do
    while read -r spec; do
      if resolve_or_guess "$spec" && is_installed; then unwanted+=("$NAME"); else say "No Match for argument: $spec"; fi
    done < <(expand_wildcard "$spec")
  done
  if ((${#unwanted[@]} > 0)); then
    transact Removing Removed remove_packages "${unwanted[@]}"
  else
    say 'No Packages marked for removal'
  fi
}

# The stand-in is always up to date: upgrading Debian would cost minutes and prove nothing about Amazon Linux.
yum_update() {
  local spec
  for spec; do
    [[ $spec == *[*?]* ]] || { resolve_or_guess "$spec" && is_installed; } && continue
    say "No Match for argument: $spec"
    [[ $DIALECT == dnf ]] && die 'Error: No packages marked for upgrade.'
  done
  if [[ $DIALECT == dnf ]]; then nothing_to_do; else say 'No packages marked for update'; fi
}

group_name() {
  local name=${1,,}
  echo "group-${name// /-}"
}

# Prints the name of the package in an RPM file. A few, such as EPEL's and AWS's agents', have a row that stands for them.
package_in_file() {
  local file=${1##*/} name version
  [[ $1 == *://* || -e $1 ]] || die "Cannot open: $1. Skipping." 'Error: Nothing to do'
  file=${file%.rpm}
  if resolve "${file%%-latest*}" && [[ ! -e $STATE/rpms/$NAME && (${#DEBIAN[@]} == 0 || $NAME == amazon-*) ]]; then
    echo "$NAME"
    return
  fi
  file=$(local_copy "$1") || die "Cannot open: $1. Skipping." 'Error: Nothing to do'
  read -r name version < <(rpm_file name "$file") || die "Cannot open: $1. Skipping." 'Error: Nothing to do'
  [[ $name == amazon-@(cloudwatch|ssm)-agent ]] && echo "$name" && return
  if read_row "$name" && [[ $VERSION != "$version" ]]; then rm -f "$STATE/adapters/rpm:$name"; fi
  note_rpm "$name" "$version" "$file"
  echo "$name"
}
