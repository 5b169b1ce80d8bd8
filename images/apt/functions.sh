# shellcheck shell=sh
# How the layers of guests and routers use apt. A first run waits for them, so nothing here is done twice.
export DEBIAN_FRONTEND=noninteractive

# apt has two caches of 36 MB each. pkgcache.bin is out of date after any installation, and is quickly made from the other.
without_cache() {
  "$@" -o Dir::Cache::pkgcache=
}

# The layer below may just have fetched the lists.
refresh_lists() {
  if ls /var/lib/apt/lists/*_Packages >/dev/null 2>&1 && [ "$(find /var/lib/apt/lists -maxdepth 0 -mmin -60)" ]; then return; fi
  without_cache apt-get -q update
}

# Packages' scripts find programs that do nothing under these names.
skip_programs() {
  mkdir -p skipped
  for name; do ln -sf /bin/true "skipped/$name"; done
}

# Each Python package would compile its own files while dpkg waits. Another core does that instead, while dpkg goes on.
install_packages() {
  skip_programs py3compile
  compile='/usr/bin/python3 -m compileall -q /usr/lib/python3/dist-packages'
  without_cache apt-get -qy --no-install-recommends -o "DPkg::Path=$PWD/skipped:/usr/sbin:/usr/bin:/sbin:/bin" \
    -o "DPkg::Options::=--pre-invoke=[ \$DPKG_HOOK_ACTION != configure ] || flock -n $PWD/skipped nice $compile >/dev/null 2>&1 &" \
    install "$@"
  # A package may ship a file that is not meant to compile.
  if [ -x /usr/bin/python3 ]; then flock skipped sh -c "$compile" || true; fi
  rm -f /var/cache/apt/archives/*.deb
}
