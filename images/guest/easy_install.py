"""`python3 -m easy_install`, for a system whose setuptools still has it."""

import os
import sys

os.execv("/opt/stackyard/bin/easy_install", sys.argv)
