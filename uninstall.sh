#!/bin/sh
# Removes the plugin and keeps the data, unless given --purge. Safe to repeat.
root=$(cd "$(dirname "$0")" && pwd)
. "$root/scripts/python.sh"
bootstrap uninstall "$@"
