"""Words a scan. The stack and the checks come first, as a brief shows only a memory's start."""

from collections import Counter
from collections.abc import Iterable

from engram_core import limits
from engram_core.model.reduction import Reduction
from engram_core.reducers import file_kinds
from engram_core.reducers.checkout import Checkout
from engram_core.reducers.scan.manifest import FRAMEWORKS, Findings
from engram_core.reducers.scan.survey import Survey
from engram_core.text.strings import some_of

_MOST_LANGUAGES = 3
_LEAST_SHARE_OF_A_LANGUAGE = 0.05
_MOST_TOOLS = 7
_MOST_CHECKS = 6
_MOST_TASKS = 4
_MOST_LIBRARIES = 8
_MOST_PACKAGES = 6
_MOST_OF_A_PACKAGE = 3  # of its libraries, and of its checks
_MOST_FOLDERS = 8
_MOST_SUBFOLDERS = 5
_LONGEST_NAME = 80
_LONGEST_DESCRIPTION = 160
_EVERYDAY_TASKS = ("build", "dev", "start", "run", "format", "fmt", "serve")


def of(checkout: Checkout, files: list[str], survey: Survey) -> Reduction:
    top = _joined(survey.by_folder[""])
    packages = {folder: _joined(found) for folder, found in survey.by_folder.items() if folder}
    packages = {folder: found for folder, found in packages.items() if found.tools}
    tools = top.tools or [tool for package in packages.values() for tool in package.tools]
    tasks = sorted(top.tasks, key=lambda task: task.split()[-1] not in _EVERYDAY_TASKS)

    parts = {
        "Stack": _stack(checkout, files, tools),
        "Checks": _commands(checkout, top.checks, _MOST_CHECKS) or _why_no_checks(survey, packages),
        "CI": _ci(checkout, survey),
        "Other tasks": _commands(checkout, tasks, _MOST_TASKS),
        "Dependencies": _names(checkout, top.libraries, _MOST_LIBRARIES),
        "Packages": _packages(checkout, packages, top),
        "Layout": _layout(checkout, files),
        "Could not be read": _names(checkout, survey.unreadable, _MOST_TASKS),
    }
    lines = [f"{heading}: {text}." for heading, text in parts.items() if text]
    if description := checkout.quote(top.description, _LONGEST_DESCRIPTION):
        lines.append(f"Its manifest describes it as “{description}”")
    return Reduction("\n".join(lines), tags=["stack"], files=survey.manifests[: limits.LABELS])


def _joined(found: list[Findings]) -> Findings:
    whole = Findings()
    for findings in found:
        whole.tools += findings.tools
        whole.libraries += findings.libraries
        whole.checks += findings.checks
        whole.tasks += findings.tasks
        whole.description = whole.description or findings.description
    whole.tools += [name for name in FRAMEWORKS if name in whole.libraries]
    whole.libraries = [name for name in whole.libraries if name not in FRAMEWORKS]
    return whole


def _stack(checkout: Checkout, files: list[str], tools: list[str]) -> str:
    counts = Counter(filter(None, map(file_kinds.language_of, files)))
    least = counts.total() * _LEAST_SHARE_OF_A_LANGUAGE
    languages = [language for language, count in counts.most_common(_MOST_LANGUAGES) if count >= least]
    with_versions = {tool.partition(" ")[0]: tool for tool in tools}
    named = [with_versions.get(language, language) for language in languages]
    stack = _names(checkout, [*named, *tools], len(named) + _MOST_TOOLS)
    return stack or "not recognised"


def _why_no_checks(survey: Survey, packages: dict[str, Findings]) -> str:
    if any(package.checks for package in packages.values()):
        return "those of each package"
    return "only those of CI" if survey.ci_checks else "none found"


def _ci(checkout: Checkout, survey: Survey) -> str:
    services = ", ".join(dict.fromkeys(survey.ci_services))
    if not survey.ci_checks:
        return services
    return f"{services}, which runs {_commands(checkout, survey.ci_checks, _MOST_CHECKS)}"


def _packages(checkout: Checkout, packages: dict[str, Findings], top: Findings) -> str:
    """Says of each only what the top has not said."""
    described = []
    for folder, package in list(packages.items())[:_MOST_PACKAGES]:
        stack = [name for name in package.tools + package.libraries if name not in top.tools + top.libraries]
        checks = [check for check in package.checks if check not in top.checks]
        about = [
            _names(checkout, list(dict.fromkeys(stack))[:_MOST_OF_A_PACKAGE], _MOST_OF_A_PACKAGE),
            _commands(checkout, list(dict.fromkeys(checks))[:_MOST_OF_A_PACKAGE], _MOST_OF_A_PACKAGE),
        ]
        name = checkout.quote_path(folder)
        described.append(f"{name} ({'; '.join(filter(None, about))})" if any(about) else name)
    if len(packages) > _MOST_PACKAGES:
        described.append(f"and {len(packages) - _MOST_PACKAGES} more")
    return ", ".join(described)


def _layout(checkout: Checkout, files: list[str]) -> str:
    """It gives no folder's size, so that a new file alone does not make a new scan."""
    folders = _largest_folders(files, _MOST_FOLDERS)
    if not folders:
        return f"no folders, only {_names(checkout, files, _MOST_FOLDERS)}"
    code = [path for path in files if file_kinds.language_of(path) and not file_kinds.is_test(path)]
    main_folders = _largest_folders(code, 1)
    described = []
    if 2 * sum("/" not in path for path in code) > len(code):
        described.append("most code at the top")
    for folder in folders:
        name = checkout.quote_path(folder)
        inside = [path.removeprefix(folder) for path in code if path.startswith(folder)]
        if folder in main_folders and (subfolders := _largest_folders(inside, _MOST_SUBFOLDERS)):
            name += f" (mainly {_names(checkout, subfolders, _MOST_SUBFOLDERS)})"
        described.append(name)
    return ", ".join(described)


def _largest_folders(files: list[str], most: int) -> list[str]:
    """Returns them in the order of their names."""
    visible = [path for path in files if "/" in path and not path.startswith(".")]
    counts = Counter(path.partition("/")[0] for path in visible)
    return sorted(f"{folder}/" for folder, _ in counts.most_common(most))


def _names(checkout: Checkout, names: Iterable[str], most: int) -> str:
    return some_of(_quoted(checkout, names, most), most)


def _commands(checkout: Checkout, commands: Iterable[str], most: int) -> str:
    return some_of([f"`{command}`" for command in _quoted(checkout, commands, most)], most)


def _quoted(checkout: Checkout, names: Iterable[str], most: int) -> list[str]:
    """Returns the distinct names. Those past `most` are only counted, and so need no redacting."""
    distinct = list(dict.fromkeys(filter(None, names)))
    return [checkout.quote(name, _LONGEST_NAME) for name in distinct[:most]] + distinct[most:]
