"""The Pythons to trace: the one that runs the tests, and those in TEST_PYTHONS."""

import os
import sys

import pytest

from .commands import run


def known_pythons():
    return [sys.executable, *filter(None, os.environ.get("TEST_PYTHONS", "").split(":"))]


def ask(python, expression):
    return run(python, "-c", f"import sys, sysconfig; print({expression})").stdout.strip()


def require_modules(python, *names):
    for name in names:
        if ask(python, f"__import__('importlib.util').util.find_spec('{name}')") == "None":
            pytest.skip(f"{python} lacks {name}")
