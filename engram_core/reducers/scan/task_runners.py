"""Reads the files of task runners, which serve any language."""

import posixpath

from engram_core.reducers.scan.manifest import Findings, Manifest, is_check, names_at

_SCRIPT_FOLDERS = ("scripts", "script", "bin", "tools")


def makefile(manifest: Manifest) -> Findings:
    rules = manifest.find_all(r"^([A-Za-z][\w -]{0,200})::?(?![:=])")
    return _tasks("make", [target for rule in rules for target in rule.split()])


def justfile(manifest: Manifest) -> Findings:
    return _tasks("just", manifest.find_all(r"^@?([A-Za-z][\w-]*)(?: [^:\n]{0,200})?:(?!=)"))


def taskfile(manifest: Manifest) -> Findings:
    return _tasks("task", names_at(manifest.yaml(), "tasks"))


def mise_toml(manifest: Manifest) -> Findings:
    return _tasks("mise run", names_at(manifest.toml(), "tasks"))


def check_scripts(files: list[str]) -> list[str]:
    """Returns the repository's own scripts that are named as checks, such as scripts/test."""
    scripts = []
    for path in files:
        folder, name = posixpath.split(path)
        stem = name.removesuffix(".sh")
        if (folder in _SCRIPT_FOLDERS and is_check(stem)) or (folder, stem) == (".ci", "run"):
            scripts.append(path)
        elif not folder and name.endswith(".sh") and is_check(stem):
            scripts.append(f"./{path}")
    return scripts


def _tasks(runner: str, names: list[str]) -> Findings:
    found = Findings()
    found.add_tasks(runner, names)
    return found
