#!/bin/sh
# Installs the plugin from this clone, which must stay where it is. Safe to repeat.
root=$(cd "$(dirname "$0")" && pwd)
. "$root/scripts/python.sh"
bootstrap install "$@"
