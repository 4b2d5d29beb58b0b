#!/bin/sh
# Make .venv and install zgc into it, with the development tools. It is quick when nothing has changed.
set -eu
cd "$(dirname "$0")/.."
version=$(cat .python-version)
is_right() {
    [ "$("$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)" = "$version" ]
}
if ! is_right .venv/bin/python; then
    python=${PYTHON:-python$version}
    if ! is_right "$python"; then
        echo "zgc needs python$version: get it with 'uv python install $version' or from python.org, or set PYTHON to it." >&2
        exit 1
    fi
    "$python" -m venv --clear .venv
fi
if ! cmp -s setup.cfg .venv/installed.cfg; then
    .venv/bin/python -m pip install --editable '.[dev]'
    cp setup.cfg .venv/installed.cfg
fi
