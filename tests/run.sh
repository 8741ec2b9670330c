#!/bin/sh
# Install everything into .venv, then run the linters and the tests. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."

[ -d .venv ] || python3 -m venv .venv
. .venv/bin/activate
pip install --quiet --editable ".[dev]"
ruff check .
ruff format --check .
mypy
lint-imports
pytest "$@"
