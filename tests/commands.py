"""Run the command lines as users do."""

import json
import os
import subprocess
import sys

from tests.real_data import ROOT


def run(*arguments, python=sys.executable, before="", **options):
    """`python -m ...`. `before` is code to run first, in the same process."""
    module, *rest = map(str, arguments)
    start = (
        ["-c", f"{before}\nimport runpy; runpy.run_module({module!r}, run_name='__main__')"]
        if before
        else ["-m", module]
    )
    options.setdefault("env", os.environ | {"PYTHONPATH": str(ROOT)})
    result = subprocess.run(
        [python, *start, *rest], capture_output=True, text=True, check=False, timeout=600, **options
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def without(*modules):
    """Code that makes top-level modules look uninstalled."""
    return f"""
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {modules!r} else find(name, *rest)
"""
