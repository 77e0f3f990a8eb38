"""What some tests need from outside the project. Without it they skip, and say why."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"

# Read before any test swaps the environment for a scratch one.
OUTER_PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])
OUTER_VARIABLES = dict(os.environ)
RIG_VARIABLES = {name: os.environ[name] for name in ("RIG_CACHE", "TMPDIR") if name in os.environ}


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is missing")
    return SHARED / name


def program(name):
    return shutil.which(name, path=OUTER_PATH) or pytest.skip(f"{name} is not installed")


def root():
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("private namespaces need root on Linux")
