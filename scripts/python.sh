# Sourced by the launchers, with $root set. Finds an interpreter and runs Engram's code on it.

# The base interpreter, as a shim is slow and a project's virtual environment may vanish.
probe='import os, sqlite3, sys
assert sys.version_info >= (3, 11) and sqlite3.sqlite_version_info >= (3, 24)
sqlite3.connect(":memory:").executescript("create virtual table t using fts5(c); select * from json_each(1)")
print(os.path.realpath(sys._base_executable).replace(os.sep, "/"), end="")'
no_python='Python 3.11 or later, with SQLite 3.24 and its FTS5, was not found; install it or uv'

try_python() {
  python=$(cd / && "$1" -I -S -X utf8 -c "$probe" 2>/dev/null </dev/null) && [ -x "$python" ]
}

# Sets $python to a candidate that really works: a python3 can be a 3.9 or a store's stub.
find_python() {
  python=$ENGRAM_PYTHON
  [ -z "$python" ] || { command -v "$python" >/dev/null; return; }
  for candidate in python3 python3.15 python3.14 python3.13 python3.12 python3.11 python py; do
    try_python "$candidate" && return
  done
  try_python "$(cd / && uv python find --system --no-project '>=3.11' 2>/dev/null </dev/null)"
}

# Has uv download one, which can take a while.
fetch_python() {
  [ -z "$ENGRAM_PYTHON" ] &&
    python=$(cd / && uv run --no-project --python '>=3.11' python -I -c "$probe" 2>/dev/null </dev/null)
}

require_python() {
  [ -z "$ENGRAM_PYTHON" ] || no_python='ENGRAM_PYTHON names no interpreter; correct or unset it'
  find_python || fetch_python || { echo "engram: $no_python" >&2; exit 1; }
}

bootstrap() {
  # The one that the hooks have found, as probing takes a whole start of Python.
  found=${CLAUDE_PLUGIN_DATA:-$root/.runtime}/python
  python=
  [ -n "$ENGRAM_PYTHON" ] || [ ! -r "$found" ] || IFS= read -r python <"$found"
  if [ ! -x "$python" ]; then
    require_python
    [ -n "$ENGRAM_PYTHON" ] || [ ! -d "${found%/*}" ] || [ ! -w "${found%/*}" ] || printf '%s\n' "$python" >"$found"
  fi
  exec "$python" -I -S -X utf8 -c \
    'import sys; sys.path.insert(0, sys.argv.pop(1)); from engram_core.cli.bootstrap import main; main()' \
    "$root" "$@"
}
