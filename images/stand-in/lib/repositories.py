"""Usage: repositories.py RELEASE NAME [ENABLED_REPOSITORY]...

Prints the name, version and URL of the newest package that has or provides NAME, in the repositories that a template
has added. NAME may end in a version.
"""

import bz2
import configparser
import glob
import gzip
import hashlib
import lzma
import os
import re
import string
import subprocess
import sys
from xml.etree import ElementTree

CACHE = "/var/cache/yum/stackyard-%d" % os.geteuid()


def fetch(url):
    """Uses curl, so that a failure has the words and the trust of any other download."""
    path = os.path.join(CACHE, hashlib.sha256(url.encode()).hexdigest())
    if not os.path.exists(path):
        os.makedirs(CACHE, exist_ok=True)
        subprocess.run(["curl", "-fsSL", "--connect-timeout", "30", "--remove-on-error", "-o", path, url], check=True)
    return path


def base_url(repository, release):
    machine = os.uname().machine
    variables = {"basearch": machine, "arch": machine, "releasever": {"1": "latest", "any": "2"}.get(release, release)}
    for path in glob.glob("/etc/yum/vars/*") + glob.glob("/etc/dnf/vars/*"):
        with open(path) as file:
            variables[os.path.basename(path)] = file.read().strip()
    url = string.Template(repository.get("baseurl") or repository["mirrorlist"]).safe_substitute(variables)
    if not repository.get("baseurl"):
        with open(fetch(url)) as mirrors:
            url = next(line for line in mirrors if "://" in line and not line.startswith("#"))
    return url.split()[0].rstrip("/") + "/"


def open_index(base):
    href = ElementTree.parse(fetch(base + "repodata/repomd.xml")).find("{*}data[@type='primary']/{*}location").get("href")
    path = fetch(base + href)
    if href.endswith(".zst"):
        subprocess.run(["yum", "-qy", "install", "zstd"], check=True, stdout=sys.stderr)
        return subprocess.Popen(["zstd", "-dc", path], stdout=subprocess.PIPE).stdout
    return {"gz": gzip.open, "xz": lzma.open, "bz2": bz2.open}.get(href.rsplit(".")[-1], open)(path, "rb")


def matches(base, wanted):
    """Yields each match with a rank before it: a name beats what is only provided, and then the version counts."""
    for _, package in ElementTree.iterparse(open_index(base)):
        if not package.tag.endswith("}package"):
            continue
        name, version = package.findtext("{*}name"), package.find("{*}version").attrib
        is_named = wanted in (name, "%s-%s" % (name, version["ver"]), "%s-%s-%s" % (name, version["ver"], version["rel"]))
        is_provided = any(entry.get("name") == wanted for entry in package.iterfind("{*}format/{*}provides/*"))
        if (is_named or is_provided) and package.findtext("{*}arch") in ("noarch", os.uname().machine):
            numbers = [[int(each) for each in re.findall(r"\d+", version.get(key, ""))] for key in ("epoch", "ver", "rel")]
            yield (is_named, numbers), name, version["ver"], base + package.find("{*}location").get("href")
        package.clear()


def main(release, wanted, *enabled):
    repositories = configparser.ConfigParser(interpolation=None, strict=False)
    repositories.read(sorted(glob.glob("/etc/yum.repos.d/*.repo")))
    found = []
    for name, repository in repositories.items():
        is_enabled = name in enabled or repository.getboolean("enabled", True)
        if is_enabled and (repository.get("baseurl") or repository.get("mirrorlist")):
            try:
                found += matches(base_url(repository, release), wanted)
            except subprocess.CalledProcessError:
                print("Error: Failed to download metadata for repo '%s'" % name, file=sys.stderr)
    if not found:
        sys.exit(1)
    print(*max(found)[1:])


if __name__ == "__main__":
    main(*sys.argv[1:])
