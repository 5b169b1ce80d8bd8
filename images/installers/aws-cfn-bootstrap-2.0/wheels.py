"""Builds wheels whose scripts start programs that are already in a Stackyard guest.

pip then decides where the scripts go, as it does for AWS's own packages, and nothing has to be downloaded.
"""

import os
import sys
import zipfile

HELPERS = ["cfn-init", "cfn-signal", "cfn-get-metadata", "cfn-hup"]
INIT_SCRIPT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "init/ubuntu/cfn-hup")


def launcher(program):
    """The launcher is in Python, because templates also run these scripts as arguments of python."""
    return "#!/usr/bin/python3\nimport os, sys\nos.execv('/opt/stackyard/bin/%s', sys.argv)\n" % program


def write_wheel(folder, name, version, data):
    stem = "%s-%s" % (name.replace("-", "_"), version)
    files = {"%s.data/%s" % (stem, path): text for path, text in data.items()}
    files[stem + ".dist-info/METADATA"] = "Metadata-Version: 2.1\nName: %s\nVersion: %s\n" % (name, version)
    files[stem + ".dist-info/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = stem + ".dist-info/RECORD"
    files[record] = "".join(path + ",,\n" for path in [*files, record])
    with zipfile.ZipFile(os.path.join(folder, stem + "-py3-none-any.whl"), "w") as wheel:
        for path, text in files.items():
            member = zipfile.ZipInfo(path)
            member.external_attr = 0o100755 << 16
            wheel.writestr(member, text)
    return stem + "-py3-none-any.whl"


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    data = {"scripts/" + name: launcher(name) for name in HELPERS}
    with open(INIT_SCRIPT) as script:
        data["data/init/ubuntu/cfn-hup"] = data["data/init/redhat/cfn-hup"] = script.read()
    return write_wheel(wheel_directory, "aws-cfn-bootstrap", "2.0", data)


if __name__ == "__main__":
    build_wheel(sys.argv[1])
    # The version is low, so that pip prefers the real one wherever it can reach an index.
    write_wheel(sys.argv[1], "awscli", "1.0", {"scripts/aws": launcher("aws")})
