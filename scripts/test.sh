#!/bin/sh
# Set up, then run the tests. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
scripts/setup.sh
.venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 "$@"
