"""What a path's name says about a file: its language, and whether a person wrote it."""

import posixpath
import re

_EXTENSIONS = {
    "Python": "py pyi pyx",
    "TypeScript": "ts tsx mts cts",
    "JavaScript": "js jsx mjs cjs",
    "Vue": "vue",
    "Svelte": "svelte",
    "Go": "go",
    "Rust": "rs",
    "Java": "java",
    "Kotlin": "kt",
    "Scala": "scala",
    "Swift": "swift",
    "Objective-C": "m mm",
    "C": "c",
    "C++": "cc cpp cxx hpp hh",
    "C#": "cs",
    "F#": "fs",
    "Ruby": "rb",
    "PHP": "php",
    "Elixir": "ex exs",
    "Erlang": "erl",
    "Haskell": "hs",
    "OCaml": "ml",
    "Clojure": "clj cljs",
    "Dart": "dart",
    "Zig": "zig",
    "Lua": "lua",
    "Perl": "pl pm",
    "R": "r",
    "Julia": "jl",
    "Shell": "sh bash zsh",
    "PowerShell": "ps1",
    "SQL": "sql",
    "Terraform": "tf",
    "Jupyter": "ipynb",
}
_LANGUAGES = {f".{end}": language for language, ends in _EXTENSIONS.items() for end in ends.split()}

_LOCK_FILE = re.compile(
    r"(^|/)([^/]+\.(lock|lockb|lockfile)|[^/]+[-.]lock\.(json|yaml|hcl)|npm-shrinkwrap\.json|go(\.work)?\.sum"
    r"|Package\.resolved|pylock\.toml)$"
)
# Folders that a tool fills, or that hold other people's code.
_MADE_FOLDER = re.compile(
    r"(^|/)(node_modules|vendor|third_party|dist|\.venv|venv|\.tox|\.next|\.yarn|Pods|generated"
    r"|__(pycache|snapshots|generated)__|\.\w+_cache|[^/]+\.egg-info|target/(debug|release))/"
)
_MADE_FILE = re.compile(
    r"(\.(min\.(js|css)|(js|css|ts)\.map|snap|pyc|pb\.(go|cc|h)|(g|freezed)\.dart)|_pb2(_grpc)?\.pyi?"
    r"|[._](gen|generated)\.\w+)$"
)
_TEST = re.compile(r"(^|/)(tests?|specs?|__tests__|e2e)/|(^|/)test_[^/]*$|([._](test|spec)|Tests?)\.\w+$")


def language_of(path: str) -> str:
    """Returns "" for a file that is not code."""
    return _LANGUAGES.get(posixpath.splitext(path)[1].lower(), "")


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.search(path))


def is_generated(path: str) -> bool:
    return bool(_MADE_FOLDER.search(path) or _MADE_FILE.search(path))


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))
