#!/bin/sh
# Create .venv with the first Python that is new enough, or say what to install.
set -eu
[ -x .venv/bin/pip ] && exit 0
for python in ${PYTHON:-} python3 python3.13 python3.12 python3.11; do
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
    if ! "$python" -c 'import ensurepip' 2>/dev/null && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
        apt-get -qq update && apt-get -qq install -y python3-venv
    fi
    "$python" -m venv .venv && exit 0
    echo "$python cannot create a virtual environment. On Debian: sudo apt-get install python3-venv" >&2
    exit 3
done
echo "Python 3.11 or newer is needed. Install it, or name it: make demo PYTHON=/path/to/python" >&2
exit 3
