#!/bin/sh
# Give compose.yaml its passwords, in .env beside it. Those that are there already stay.
set -eu
cd "$(dirname "$0")"
umask 077
touch .env
chmod 600 .env
[ -z "$(tail -c 1 .env)" ] || echo >>.env
for name in REDIS_PASSWORD S3_ACCESS_KEY S3_SECRET_KEY GRAFANA_PASSWORD; do
    grep -q "^$name=." .env || echo "$name=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')" >>.env
done
echo "The passwords are in $PWD/.env" >&2
