#!/bin/sh
# Makes the packages `tool` (1.0 and 2.0) and `extra` (1.0) in /srv/repo, and makes that the only source of packages.
# Runs inside a throw-away machine. Usage: make-packages.sh deb|rpm|wheel|gem
set -eu
[ -e /opt/aws/helpers ] || exit 1

make_deb() {
  mkdir DEBIAN
  printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: none\nDescription: none\n' "$1" "$2" >DEBIAN/control
  dpkg-deb --build . "/srv/repo/$1-$2.deb"
}

publish_deb() {
  (cd /srv/repo && apt-ftparchive packages . >Packages)
  rm -rf /etc/apt/sources.list.d /etc/apt/apt.conf.d /var/lib/apt/lists /var/lib/dpkg/lock* /var/lib/dpkg/updates/*
  mkdir -p /var/lib/apt/lists/partial /etc/apt/apt.conf.d
  : >/var/lib/dpkg/status
  echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list
  apt-get update
}

make_rpm() {
  printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: none\nLicense: none\nBuildArch: noarch\n%%description\n%%files\n' "$1" "$2" >spec
  rpmbuild -bb --define '_rpmdir /srv/repo' spec
}

publish_rpm() {
  createrepo_c /srv/repo
  rm -rf /etc/yum.repos.d /etc/zypp/repos.d /etc/zypp/systemCheck* /root/.rpmdb
  mkdir -p /etc/yum.repos.d /etc/zypp/repos.d /etc/dnf/vars
  printf '[local]\nname=local\nbaseurl=file:///srv/repo\ngpgcheck=0\n' | tee /etc/yum.repos.d/local.repo >/etc/zypp/repos.d/local.repo
  printf '#!/bin/sh\nexec dnf --releasever 1 "$@"\n' | install /dev/stdin /usr/local/bin/yum
  # Debian keeps rpm's database in the home directory, where zypper does not look.
  echo '%_dbpath /var/lib/rpm' >/root/.rpmmacros
}

make_wheel() {
  info=$1-$2.dist-info
  mkdir "$info"
  printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n' "$1" "$2" >"$info/METADATA"
  printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >"$info/WHEEL"
  : >"$info/RECORD"
  zip -r "/srv/repo/$1-$2-py3-none-any.whl" "$info"
}

publish_wheel() {
  rm -rf /root/.config/pip /root/.pip
  printf '[global]\nno-index = true\nfind-links = /srv/repo\nbreak-system-packages = true\n' >/etc/pip.conf
}

make_gem() {
  echo "Gem::Specification.new('$1', '$2') { |s| s.summary = s.author = 'none' }" >spec
  gem build spec --output "/srv/repo/$1-$2.gem"
}

# gem also looks in the current directory.
publish_gem() {
  echo ':sources: []' >/root/.gemrc
}

mkdir /srv/repo
for package in tool-1.0 tool-2.0 extra-1.0; do
  cd "$(mktemp -d)"
  "make_$1" "${package%-*}" "${package#*-}"
done
"publish_$1"
