# Sourced before `hook` on a tool call. It exits unless the project has cues for tools, so that no Python starts.
# The worker lists those projects' folders in a file, one to a line, each with a closing slash.

# As `data_folder.py` finds it.
data=${ENGRAM_HOME:-${CLAUDE_CONFIG_DIR:-$HOME/.claude}/engram}
case $data in
'~'/*) data=$HOME/${data#'~'/} ;;
esac

is_cued() {
  [ -r "$data/run/cued-folders" ] || return 1
  if [ -n "$WINDIR" ]; then
    return 0 # Git Bash spells a folder otherwise than Python does
  fi
  # The list has folders with their links resolved.
  cd -P . && here=$PWD
  cd -P "${CLAUDE_PROJECT_DIR:-.}" && project=$PWD
  cd "$here"
  while IFS= read -r folder; do
    case $here/ in "$folder"*) return 0 ;; esac
    case $project/ in "$folder"*) return 0 ;; esac
  done <"$data/run/cued-folders"
  return 1
}

if ! is_cued 2>/dev/null; then
  cat >/dev/null # the agent takes a closed pipe for a failed hook
  exit 0
fi
