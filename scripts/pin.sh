#!/bin/sh
# Rewrite constraints.txt from a clean installation. With --upgrade, take the newest versions.
set -eu
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
keep="-c constraints.txt"
[ "${1:-}" = --upgrade ] && keep=
.venv/bin/python -m venv "$scratch"
"$scratch/bin/pip" install -q --disable-pip-version-check $keep -e '.[dev]'
{
    echo "# The versions that the tests ran with. Rewritten by scripts/pin.sh."
    "$scratch/bin/pip" freeze --exclude-editable
} >"$scratch/constraints.txt"
mv "$scratch/constraints.txt" constraints.txt
