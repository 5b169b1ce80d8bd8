"""For `python3 setup.py install` and easy_install. pip uses wheels.py instead."""

import os

from setuptools import setup
from wheels import HELPERS, launcher

os.makedirs("bin", exist_ok=True)
for name in HELPERS:
    with open("bin/" + name, "w") as script:
        script.write(launcher(name))

setup(
    name="aws-cfn-bootstrap",
    version="2.0",
    py_modules=[],
    scripts=["bin/" + name for name in HELPERS],
    data_files=[("init/" + system, ["init/ubuntu/cfn-hup"]) for system in ["ubuntu", "redhat"]],
)
