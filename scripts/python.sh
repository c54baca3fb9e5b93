# Sourced by the launchers, with $root set. Finds an interpreter and runs Engram's code on it.

# Fails on an interpreter that will not do. Otherwise it prints the path of the base interpreter, as a shim
# is slow and a project's virtual environment may vanish.
probe='import os, sqlite3, sys
assert sys.version_info >= (3, 11) and sqlite3.sqlite_version_info >= (3, 24)
sqlite3.connect(":memory:").executescript("create virtual table t using fts5(c); select * from json_each(1)")
print(os.path.realpath(sys._base_executable).replace(os.sep, "/"), end="")'
no_python='Python 3.11 or later, with SQLite 3.24 and its FTS5, was not found; install it or uv'

# Sets $python to the interpreter behind the command $1. Fails if that will not do.
try_python() {
  python=$(cd / && "$1" -I -S -X utf8 -c "$probe" 2>/dev/null </dev/null) && [ -x "$python" ]
}

# Sets $python to an installed interpreter that really works: a python3 can be a 3.9 or a store's stub.
find_python() {
  if [ -n "$ENGRAM_PYTHON" ]; then
    python=$ENGRAM_PYTHON
    command -v "$python" >/dev/null
    return
  fi
  for candidate in python3 python3.15 python3.14 python3.13 python3.12 python3.11 python py; do
    if try_python "$candidate"; then
      return 0
    fi
  done
  try_python "$(cd / && uv python find --system --no-project '>=3.11' 2>/dev/null </dev/null)"
}

# Sets $python to an interpreter that uv downloads, which can take a while.
fetch_python() {
  if [ -n "$ENGRAM_PYTHON" ]; then
    return 1
  fi
  python=$(cd / && uv run --no-project --python '>=3.11' python -I -c "$probe" 2>/dev/null </dev/null)
}

# Sets $python, or says why it cannot and exits.
require_python() {
  if find_python || fetch_python; then
    return 0
  fi
  if [ -n "$ENGRAM_PYTHON" ]; then
    echo 'engram: ENGRAM_PYTHON names no interpreter; correct or unset it' >&2
  else
    echo "engram: $no_python" >&2
  fi
  exit 1
}

# Like require_python, but remembers the interpreter, as probing takes a whole start of Python.
# The hooks use the same file.
require_remembered_python() {
  runtime=${CLAUDE_PLUGIN_DATA:-$root/.runtime}
  python=
  if [ -r "$runtime/python" ]; then
    IFS= read -r python <"$runtime/python"
  fi
  if [ -x "$python" ]; then
    return 0
  fi
  require_python
  if [ -d "$runtime" ] && [ -w "$runtime" ]; then
    printf '%s\n' "$python" >"$runtime/python"
  fi
}

# Replaces this shell with engram_core/cli/bootstrap.py, which is given the arguments.
bootstrap() {
  if [ -n "$ENGRAM_PYTHON" ]; then
    require_python
  else
    require_remembered_python
  fi
  exec "$python" -I -S -X utf8 -c \
    'import sys; sys.path.insert(0, sys.argv.pop(1)); from engram_core.cli.bootstrap import main; main()' \
    "$root" "$@"
}
