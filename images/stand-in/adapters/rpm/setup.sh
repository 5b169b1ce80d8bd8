# shellcheck shell=bash
# rpm:NAME, for a package that comes from an RPM file. $STATE/rpms/NAME has its version and its path or URL.
# shellcheck source=../../lib/packages.sh
source "$STAND_IN/lib/packages.sh"
# Packages may require each other.
export RPMS_UNDER_WAY="${RPMS_UNDER_WAY:-} $1"
read -r version location <"$STATE/rpms/$1"
file=$(local_copy "$location")
provided=" $(rpm_file provides "$file" | tr '\n' ' ') "

needed=() unknown=()
while read -r requirement; do
  # Libraries are checked once the files are in place. Other names with brackets are not those of packages.
  [[ $requirement == *@(\(|.so)* || -e $requirement || $provided == *" $requirement "* ]] && continue
  if ! resolve_or_guess "${requirement##*/}"; then
    unknown+=("$requirement")
  elif ! is_installed && ! is_refused && [[ "$RPMS_UNDER_WAY " != *" $NAME "* ]]; then
    if is_available; then needed+=("$NAME"); else unknown+=("$requirement"); fi
  fi
done < <(rpm_file requires "$file" | sort -u)
if ((${#needed[@]} > 0)); then yum -qy install "${needed[@]}" >&2; fi

rpm_file install "$file"
warn_lenient rpm-file "$1 $version was unpacked from its RPM file onto Debian, with no check of its signature or of the \
versions that it requires${unknown[*]:+, and without ${unknown[*]}}."
