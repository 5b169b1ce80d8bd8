# shellcheck shell=bash disable=SC2034 # The files that source this one use its variables.
# Red Hat's package names on top of apt. tables/README.md describes the rows.

# shellcheck source=common.sh
source /opt/stackyard/stand-in/lib/common.sh
# shellcheck source=/dev/null
source "$STAND_IN/table.sh"

shopt -s extglob
ARCH=$HOSTTYPE
DIST=amzn${RELEASE/any/2}
declare -gA DEBIAN_INSTALLED=()

# Names that follow Debian's conventions, and so cannot be Amazon Linux's.
DEBIAN_ONLY='^(apache2.*|apt.*|build-essential|default-.*|dnsutils|docker\.io|dpkg.*|.*-dev|lib.*([0-9]|-perl|-java)'
DEBIAN_ONLY+='|libapache2-.*|linux-.*|nfs-(common|kernel-server)|openjdk-.*|openssh-client|php[0-9]\.[0-9].*'
DEBIAN_ONLY+='|(mariadb|postgresql)-client.*|python3-venv|redis-(server|tools)|ruby-full|cron|bind9.*|netcat-.*'
DEBIAN_ONLY+='|fonts-.*|golang-go|iptables-persistent|iputils-.*|ldap-utils|mailutils|nginx-(extras|full|light)'
DEBIAN_ONLY+='|p7zip-full|pkg-config|python-is-python3|r-(base|cran).*|smbclient|snmpd|unattended-upgrades|vim-(nox|tiny)'
DEBIAN_ONLY+='|software-properties-common|ufw|xz-utils|g\+\+|iproute2|lsb-release|locales)$'

# Sets NAME, NEEDS, VERSION, DEBIAN and ADAPTERS from a name's row.
read_row() {
  local row
  [[ -n $1 ]] || return 1
  if [[ $1 != */* && -f $STATE/rpms/$1 ]]; then
    read -ra row <"$STATE/rpms/$1"
    TABLE[$1]="- ${row[0]} - rpm:$1"
  fi
  [[ -n ${TABLE[$1]:-} ]] || return 1
  read -ra row <<<"${TABLE[$1]}"
  NAME=$1 NEEDS=${row[0]} VERSION=${row[1]}
  IFS=, read -ra DEBIAN <<<"${row[2]#-}"
  IFS=, read -ra ADAPTERS <<<"${row[3]#-}"
}

# Reads the row for a name as yum takes it: with or without a version and an architecture. Sets ASKED_VERSION.
resolve() {
  local spec=$1
  [[ $spec =~ ^(.+)\.(x86_64|aarch64|i686|noarch)$ ]] && spec=${BASH_REMATCH[1]}
  local name=$spec
  until read_row "$name"; do
    [[ $name =~ ^(.+)-[0-9][^-]*$ ]] || return 1
    name=${BASH_REMATCH[1]}
  done
  ASKED_VERSION=${spec#"$name"}
  ASKED_VERSION=${ASKED_VERSION#-}
}

# Prints what Debian would call a package, going by the two distributions' habits.
debian_names() {
  local name=${1,,}
  case $name in
  perl-*) echo "lib${name#perl-}-perl" ;;
  rubygem-*) echo "ruby-${name#rubygem-}" ;;
  php-pecl-*) echo "php-${name#php-pecl-}" ;;
  python*([0-9.])-*) echo "python3-${name#*-}" ;;
  *-devel) echo "${name%el}" "lib${name%el}" ;;
  *) echo "$1" ;;
  esac
}

rpm_file() {
  python3 -I "$STAND_IN/lib/rpm_file.py" "$@"
}

# Prints the path of an RPM file, which is downloaded once if it is given as a URL.
local_copy() {
  local path=$1
  if [[ $1 == *://* ]]; then
    path=/var/cache/yum/stackyard-$EUID/$(md5sum <<<"$1" | cut -c -32).rpm
    [[ -e $path ]] || curl -fsSL --connect-timeout 30 --create-dirs --remove-on-error -o "$path" "$1"
  fi
  [[ -f $path ]] && realpath "$path"
}

# Usage: note_rpm NAME VERSION LOCATION. Gives a row to a package that comes from an RPM file.
note_rpm() {
  TABLE[$1]="- $2 - rpm:$1"
  if ((EUID == 0)); then echo "$2 $3" >"$STATE/rpms/$1"; fi
}

# Reads the row for a name from the repositories that the template has added.
resolve_in_repositories() {
  local name version url enabled
  grep -qsE '^(baseurl|mirrorlist)' /etc/yum.repos.d/*.repo || return 1
  IFS=, read -ra enabled <<<"${EXTRA_REPOSITORIES:-}"
  read -r name version url < <(python3 -I "$STAND_IN/lib/repositories.py" "$RELEASE" "$1" "${enabled[@]}") || return 1
  note_rpm "$name" "$version" "$url"
  read_row "$name"
  ASKED_VERSION=
}

# Like resolve, but a name that the table lacks may be in an added repository, or else in Debian, which sets GUESSED.
resolve_or_guess() {
  GUESSED=
  resolve "$1" && { is_available || is_installed; } && return
  resolve_in_repositories "$1" || resolve "$1" && return
  [[ $1 =~ ^[a-z0-9][A-Za-z0-9.+-]+$ && ! $1 =~ $DEBIAN_ONLY && -z ${KNOWN[$1]:-} ]] || return 1
  local package version
  for package in $(debian_names "$1"); do
    version=$(/opt/stackyard/debian/apt-cache -o APT::Cmd::Pattern-Only=true show --no-all-versions "$package" \
      2>/dev/null | sed -nE "/^Package: ${package//+/[+]}\$/,/^\$/ s/^Version: ([0-9]+:)?([^-+~]+).*/\\2/p")
    [[ -n $version ]] || continue
    TABLE[$1]="- $version $package -"
    GUESSED=1
    resolve "$1"
    return
  done
  return 1
}

# Prints the table's names that a wildcard matches, or else the argument itself.
expand_wildcard() {
  local name matches=()
  if [[ $1 == *[*?]* ]]; then
    for name in "${!TABLE[@]}"; do
      # shellcheck disable=SC2053 # It is a pattern.
      [[ $name == $1 ]] && matches+=("$name")
    done
  fi
  printf '%s\n' "${matches[@]:-${1%'*'}}" | sort
}

# These four are about the row that was last read.

# Whether the real image has a minimal build in this package's place, which dnf does not replace unasked.
is_refused() {
  [[ " $REFUSED_PACKAGES " == *" $NAME "* && ! -e $STATE/swapped/$NAME && ! -e $STATE/rpms/$NAME ]]
}

is_available() {
  local repository
  [[ $NEEDS == - ]] && return
  for repository in ${NEEDS//|/ }; do repository_enabled "$repository" && return; done
  return 1
}

is_installed() {
  local item
  is_refused && return 1
  if ((${#DEBIAN_INSTALLED[@]} == 0)); then
    while read -r _ item; do DEBIAN_INSTALLED[$item]=1; done < <(
      dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' | grep '^installed'
    )
  fi
  for item in "${DEBIAN[@]}"; do [[ -n ${DEBIAN_INSTALLED[$item]:-} ]] || return 1; done
  for item in "${ADAPTERS[@]}"; do [[ -e $STATE/adapters/$item ]] || return 1; done
}

full_version() {
  echo "$VERSION-1.$DIST"
}

# Many names share a Debian package. Those that are listed as installed are the ones that were shipped or asked for.
installed_names() {
  local name
  while read -r name; do
    resolve_or_guess "$name" && is_installed && echo "$name"
  done < <(sort -u "$STATE/installed")
}

record_shipped_packages() {
  local name
  for name in "${!TABLE[@]}"; do
    if read_row "$name" && is_installed; then echo "$name"; fi
  done >"$STATE/installed"
}

# Runs apt in silence, one at a time, with no service started or enabled. Its output is shown only if it fails.
run_apt() {
  local output
  output=$(DEBIAN_FRONTEND=noninteractive flock "$STATE/lock" "$STAND_IN/lib/apt-get" -qy --no-install-recommends \
    -o "DPkg::Path=$STAND_IN/quiet:/opt/stackyard/debian:$PATH" -o Dpkg::Options::=--force-confold \
    -o Dir::Cache::pkgcache= -o APT::Keep-Downloaded-Packages=false "$@" 2>&1 </dev/null) ||
    die "$(tail -n 20 <<<"$output")" "Error: apt, which Stackyard's stand-in for Amazon Linux uses, failed."
  printf '%s\n' "$output" >>/var/log/yum-apt.log
  DEBIAN_INSTALLED=()
}

install_packages() {
  local name debian=() adapters=()
  for name; do
    read_row "$name"
    # A package that went with another's removal comes back with Debian's files.
    if ((${#DEBIAN[@]} > 0 && ${#ADAPTERS[@]} > 0)) && [[ -z ${DEBIAN_INSTALLED[${DEBIAN[0]}]:-} ]]; then
      rm -f "$STATE/adapters/${ADAPTERS[-1]}"
    fi
    debian+=("${DEBIAN[@]}")
    adapters+=("${ADAPTERS[@]}")
  done
  if ((${#debian[@]} > 0)); then run_apt install --no-upgrade "${debian[@]}"; fi
  adapt "${adapters[@]}"
  printf '%s\n' "$@" >>"$STATE/installed"
  systemctl daemon-reload
}

is_in_use() {
  local name
  while read -r name; do
    read_row "$name" && [[ ${DEBIAN[0]:-} == "$1" ]] && return
  done < <(installed_names)
  return 1
}

# Only the first Debian package and the last adapter of a row are its own; the others are its dependencies.
remove_packages() {
  local name unit package debian=() adapted=()
  for name; do
    read_row "$name"
    if [[ ${#ADAPTERS[@]} == 0 ]]; then debian+=("${DEBIAN[@]::1}") && continue; fi
    adapted+=("${DEBIAN[@]::1}")
    [[ -e $STATE/adapters/${ADAPTERS[-1]} ]] || continue
    while read -r unit; do
      [[ $unit == /* ]] && rm -f "$unit" && continue
      systemctl --quiet --no-reload disable --now "$unit"
      rm -f "$UNITS/$unit" "/etc/init.d/${unit%.service}"
    done <"$STATE/adapters/${ADAPTERS[-1]}"
    rm -f "$STATE/adapters/${ADAPTERS[-1]}"
  done
  # One Debian package plays every Java, and Apache with its modules. It stays while one of those is left.
  for package in "${adapted[@]}"; do is_in_use "$package" || debian+=("$package"); done
  # The plus signs make apt refuse whatever would take these with it.
  if ((${#debian[@]} > 0)); then run_apt remove "${debian[@]}" cloud-init+ systemd+; fi
  systemctl daemon-reload
}

# Gives installed packages Red Hat's files, users and services. Each argument is NAME[:ARGUMENT]...
adapt() {
  local adapter words
  for adapter; do
    [[ -e $STATE/adapters/$adapter ]] && continue
    IFS=: read -ra words <<<"$adapter"
    # An adapter prints the services and files that go when its package is removed.
    bash -eu "$STAND_IN/lib/run-adapter.sh" "${words[@]}" >"$STATE/adapting-$$" ||
      die "Error: Stackyard's stand-in for Amazon Linux could not set up $adapter."
    mv "$STATE/adapting-$$" "$STATE/adapters/$adapter"
  done
}
