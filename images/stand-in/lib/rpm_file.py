"""Usage: rpm_file.py name|requires|provides|install FILE

Reads an RPM file and installs its contents, which Debian has no rpm database for. `install` prints the files' paths.
"""

import bz2
import gzip
import lzma
import os
import shutil
import stat
import struct
import subprocess
import sys

NAME, VERSION, ARCH, PROVIDES, REQUIRES, COMPRESSOR = 1000, 1001, 1022, 1047, 1049, 1125
FLAGS, USERS, GROUPS, FOLDER_INDEXES, BASE_NAMES, FOLDERS = 1037, 1039, 1040, 1116, 1117, 1118
# Each scriptlet has a tag for its text and one for its interpreter.
BEFORE, AFTER, AFTER_ALL = (1023, 1085), (1024, 1086), (1152, 1154)
NO_REPLACE = 16
INT32, STRINGS = 4, (6, 8, 9)


def read_header(file):
    magic, count, size = struct.unpack(">4s4xII", file.read(16))
    if magic != b"\x8e\xad\xe8\x01":
        raise struct.error
    entries, store, tags = file.read(16 * count), file.read(size), {}
    for tag, kind, offset, length in struct.iter_unpack(">4I", entries):
        if kind == INT32:
            tags[tag] = struct.unpack_from(">%dI" % length, store, offset)
        elif kind in STRINGS:
            tags[tag] = [os.fsdecode(text) for text in store[offset:].split(b"\0", length)[:length]]
    return tags


def read_tags(file):
    """Skips the lead and the signature, and leaves the file at its payload."""
    file.seek(96)
    read_header(file)
    file.seek(-file.tell() % 8, os.SEEK_CUR)
    return read_header(file)


def open_payload(file, compressor):
    if compressor != "zstd":
        return {"gzip": gzip, "bzip2": bz2, "xz": lzma, "lzma": lzma}[compressor].open(file)
    if not shutil.which("zstd"):
        subprocess.run(["yum", "-qy", "install", "zstd"], check=True, stdout=sys.stderr)
    os.lseek(file.fileno(), file.tell(), os.SEEK_SET)
    return subprocess.Popen(["zstd", "-dc"], stdin=file, stdout=subprocess.PIPE).stdout


def members(cpio):
    """Yields the path, mode, inode and content of each member."""
    while True:
        head = cpio.read(110)
        fields = [int(head[at : at + 8], 16) for at in range(6, 110, 8)]
        inode, mode, size, name_size = fields[0], fields[1], fields[6], fields[11]
        name = os.fsdecode(cpio.read(name_size + -(110 + name_size) % 4).rstrip(b"\0"))
        if name == "TRAILER!!!":
            return
        yield os.path.normpath(os.path.join("/", name)), mode, inode, cpio.read(size)
        cpio.read(-size % 4)


def unpack(cpio, tags):
    paths = [tags[FOLDERS][index] + base for index, base in zip(tags.get(FOLDER_INDEXES, []), tags.get(BASE_NAMES, []))]
    indexes = {path: index for index, path in enumerate(paths)}
    written, linked = [], {}
    for path, mode, inode, content in members(cpio):
        index = indexes[path]
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if stat.S_ISDIR(mode):
            if os.path.isdir(path):
                continue
            os.mkdir(path)
        else:
            if os.path.lexists(path) and tags[FLAGS][index] & NO_REPLACE:
                path += ".rpmnew"
            if os.path.lexists(path):
                os.remove(path)
            written.append(path)
            if stat.S_ISLNK(mode):
                os.symlink(content, path)
                continue
            # Hard links share an inode, and only the last of them has the content.
            if inode in linked:
                os.link(linked[inode], path)
            linked[inode] = path
            with open(path, "wb") as target:
                target.write(content)
        try:
            shutil.chown(path, tags[USERS][index], tags[GROUPS][index])
        except LookupError as error:
            print("warning: %s - using root" % error, file=sys.stderr)
        os.chmod(path, stat.S_IMODE(mode))
    return written


def run_scriptlet(tags, scriptlet):
    text, interpreter = (tags.get(tag) for tag in scriptlet)
    if not text or interpreter == ["<lua>"]:
        return True
    command = [*(interpreter or ["/bin/sh"]), "/dev/stdin", "1"]
    return subprocess.run(command, input=os.fsencode(text[0]), stdout=sys.stderr, cwd="/").returncode == 0


def missing_libraries(paths):
    """Only programs count, since a package may hold plug-ins for libraries that are optional."""
    subprocess.run(["ldconfig"], check=True)
    programs = [path for path in paths if os.path.dirname(path).endswith("bin")]
    report = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    return sorted({line.strip().removesuffix(" => not found") for line in report.splitlines() if "not found" in line})


def install(file, tags):
    [name], [architecture] = tags[NAME], tags[ARCH]
    if architecture not in ("noarch", os.uname().machine):
        sys.exit("Error: Stackyard cannot run %s, which is for %s, on this host." % (name, architecture))
    if not run_scriptlet(tags, BEFORE):
        sys.exit("Error in PREIN scriptlet in rpm package " + name)
    paths = unpack(open_payload(file, tags.get(COMPRESSOR, ["gzip"])[0]), tags)
    missing = missing_libraries(paths)
    if missing:
        sys.exit("Error: Stackyard cannot run %s on its stand-in, which lacks %s." % (name, ", ".join(missing)))
    for scriptlet in (AFTER, AFTER_ALL):
        if not run_scriptlet(tags, scriptlet):
            print("warning: a scriptlet of %s failed" % name, file=sys.stderr)
    return paths


def main(command, path):
    with open(path, "rb") as file:
        try:
            tags = read_tags(file)
        except struct.error:
            sys.exit("error: %s: not an rpm package" % path)
        if command == "install":
            return install(file, tags)
        if command == "name":
            return [tags[NAME][0] + " " + tags[VERSION][0]]
        return tags.get(REQUIRES if command == "requires" else PROVIDES, [])


if __name__ == "__main__":
    for line in main(*sys.argv[1:]):
        print(line)
