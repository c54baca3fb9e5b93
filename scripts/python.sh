# Sourced by the launchers, with $root set. Finds an interpreter and runs Engram's code on it.

# Fails on an interpreter that will not do. Otherwise it prints the path of the base interpreter, as a shim
# is slow and a project's virtual environment may vanish.
probe='import os, sqlite3, sys
assert sys.version_info >= (3, 11) and sqlite3.sqlite_version_info >= (3, 24)
sqlite3.connect(":memory:").executescript("create virtual table t using fts5(c); select * from json_each(1)")
print(os.path.realpath(sys._base_executable).replace(os.sep, "/"), end="")'
no_python='Python 3.11 or later, with SQLite 3.24 and its FTS5, was not found; install it or uv'

# Succeeds if the program at $1 is Apple's stand-in, which would open a dialog that offers the developer tools.
is_apple_stub() {
  [ -x "${1%/*}/xcode-select" ] && ! "${1%/*}/xcode-select" -p >/dev/null 2>&1
}

# Sets $python to the interpreter behind the command $1. Fails if that will not do.
try_python() {
  program=$(cd / && command -v "$1") || return 1
  if is_apple_stub "$program"; then
    return 1
  fi
  python=$(cd / && "$program" -I -S -X utf8 -c "$probe" 2>/dev/null </dev/null) && [ -x "$python" ]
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
  find_python_off_the_path || try_python "$(ask_uv python find --system --no-project '>=3.11')"
}

# A program that was started from the desktop gets a short PATH, without what the user has installed.
find_python_off_the_path() {
  for candidate in \
    "$HOME"/.local/bin/python3.1[1-9] "$HOME"/.local/bin/python3 \
    "${HOMEBREW_PREFIX:-/opt/homebrew}"/opt/python@3.1[1-9]/bin/python3.1[1-9] \
    /usr/local/opt/python@3.1[1-9]/bin/python3.1[1-9] \
    /home/linuxbrew/.linuxbrew/opt/python@3.1[1-9]/bin/python3.1[1-9] \
    /Library/Frameworks/Python.framework/Versions/3.1[1-9]/bin/python3 /opt/local/bin/python3.1[1-9] \
    "$HOME"/.local/share/uv/python/cpython-3.1[1-9]*/bin/python3 \
    "$HOME"/.pyenv/versions/3.1[1-9]*/bin/python3 \
    "$HOME"/.local/share/mise/installs/python/3.1[1-9]*/bin/python3 \
    "$HOME"/.asdf/installs/python/3.1[1-9]*/bin/python3 \
    "$HOME"/miniforge3/bin/python3 "$HOME"/miniconda3/bin/python3 "$HOME"/anaconda3/bin/python3; do
    if [ -x "$candidate" ] && try_python "$candidate"; then
      return 0
    fi
  done
  return 1
}

# Sets $uv to that program's path, on the PATH or where its installers put it.
find_uv() {
  uv=$(PATH=$PATH:$HOME/.local/bin:$HOME/.cargo/bin:${HOMEBREW_PREFIX:-/opt/homebrew}/bin && command -v uv)
}

# Runs uv on its own interpreters alone. The others have been tried, and one may be Apple's stand-in.
ask_uv() {
  find_uv && (cd / && UV_PYTHON_PREFERENCE=only-managed "$uv" "$@" 2>/dev/null </dev/null)
}

# Sets $python to an interpreter that uv downloads, which can take a while.
fetch_python() {
  if [ -n "$ENGRAM_PYTHON" ]; then
    return 1
  fi
  python=$(ask_uv run --no-project --python '>=3.11' python -I -c "$probe")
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
