#!/bin/sh
# Make .venv and install zgc into it, with the development tools. It is quick when nothing has changed.
set -eu
cd "$(dirname "$0")/.."
[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
if ! cmp -s setup.cfg .venv/installed.cfg; then
    .venv/bin/python -m pip install torch==2.13.0 # the release that the docs' figures come from
    .venv/bin/python -m pip install --editable '.[dev]'
    cp setup.cfg .venv/installed.cfg
fi
