#!/usr/bin/env python3
"""Cancel the jobs with the given ids."""

import sys

from dialects import DIALECTS, chosen

if __name__ == "__main__":
    DIALECTS[chosen()].cancel(sys.argv[1:])
