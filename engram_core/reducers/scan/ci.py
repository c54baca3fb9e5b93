"""Finds the checks that continuous integration runs."""

import re
from collections.abc import Iterator

from engram_core.reducers.scan.manifest import Manifest

_SERVICES = {
    r"\.github/workflows/[^/]+\.ya?ml": "GitHub Actions",
    r"\.(forgejo|gitea)/workflows/[^/]+\.ya?ml": "Forgejo or Gitea Actions",
    r"\.gitlab-ci\.yml": "GitLab CI",
    r"\.circleci/config\.yml": "CircleCI",
    r"\.?azure-pipelines\.ya?ml": "Azure Pipelines",
    r"bitbucket-pipelines\.yml": "Bitbucket Pipelines",
    r"\.buildkite/pipeline\.ya?ml": "Buildkite",
    r"\.travis\.yml": "Travis CI",
    r"Jenkinsfile": "Jenkins",
}
_ANY_SERVICE = re.compile("|".join(_SERVICES))
_COMMAND_KEYS = ("run", "script", "command", "commands", "bash")
_LONGEST_COMMAND = 80
_CHECKS_SOMETHING = re.compile(
    r"(?<![\w.-])(tests?|lint|check|type-?check|verify|vet|clippy|pytest|unittest|mypy|pyright|ruff|flake8|tox"
    r"|nox|eslint|tsc|jest|vitest|rspec|rubocop|phpunit|phpstan|ctest|nextest|golangci-lint|shellcheck"
    r"|pre-commit run|\.ci/run)(?![\w/-])|--check\b"
)
# What sets a check up, reports on it, or means nothing outside the script around it.
_IS_NO_CHECK = re.compile(
    r"^(echo|printf|cd|cp|mv|rm|mkdir|cat|export|if|for|while|test|git|gh|curl|wget|sudo|[#\[-])(?!\w)"
    r"|\b(install|add|sync|upload|publish)\b|[$`|<>\\]"
)


def service_of(path: str) -> str:
    """Returns the name of the service that the file configures, or ""."""
    if not _ANY_SERVICE.fullmatch(path):
        return ""
    return next(name for pattern, name in _SERVICES.items() if re.fullmatch(pattern, path))


def checks_in(manifest: Manifest) -> list[str]:
    if manifest.path == "Jenkinsfile":
        scripts = manifest.find_all(r"""\bsh[ (]+["']([^"'\n]+)["']""")
    else:
        scripts = list(_scripts_in(manifest.yaml(), is_command=False, seen=set()))
    lines = [line.strip() for script in scripts for line in script.replace("\\\n", " ").splitlines()]
    short = [line for line in lines if len(line) <= _LONGEST_COMMAND]
    return [line for line in short if _CHECKS_SOMETHING.search(line) and not _IS_NO_CHECK.search(line)]


def _scripts_in(node: object, is_command: bool, seen: set[tuple[int, bool]]) -> Iterator[str]:
    """`seen` is for YAML's aliases, by which a small file can repeat one node without end."""
    if (id(node), is_command) in seen:
        return
    seen.add((id(node), is_command))
    if isinstance(node, str) and is_command:
        yield node
    elif isinstance(node, list):
        for item in node:
            yield from _scripts_in(item, is_command, seen)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key not in ("with", "env", "variables"):  # there a `script` is data for something else
                yield from _scripts_in(value, key in _COMMAND_KEYS, seen)
