#!/usr/bin/env python3
"""`accessd enroll` as a script: tools/enroll.py -c FILE ID PHOTO... --name NAME --consent TEXT"""

import sys

try:
    from accessd.cli.enrolment import enroll
except ModuleNotFoundError:
    sys.exit("accessd is not installed in this Python. Activate its environment first.")

enroll()
