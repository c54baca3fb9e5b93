"""Finds the rules that a linter's, a type checker's or a formatter's output says were broken.

Hooks import this, so it does without `re`.
"""

from engram_core.text.output_lines import after_position, has_column

FORMATTING = "formatting"  # stands in for a rule where a formatter has only checked

# golangci-lint's linters that have rules of their own, which start the message: "G304: …".
_GO_RULE_SETS = ("gosec", "gocritic", "govet", "revive", "staticcheck", "stylecheck")
_GO_RULES_WITHOUT_COLUMN = ("dupl", "lll", "gci", "gofmt", "gofumpt", "goimports")
# These say that the code does not compile, or that something is not installed.
_NO_RULES = (
    "typecheck", "syntax", "invalid-syntax", "E902", "E999", "import", "import-not-found", "import-untyped",
    "import-error", "reportMissingImports", "unresolved-import",
)  # fmt: skip
_FORMATTERS_STARTS = (
    "would reformat ", "Would reformat: ", "unformatted: ", "[warn] Code style issues", "Diff in ",
    "× Formatter would have printed",
)  # fmt: skip
_PASSING_STARTS = ("=== ", "--- ", "ok ", "✓")  # of most lines in a long run of tests
_CLIPPY_LINK = "rust-clippy/"
_RUSTC_NOTE = "= note: `-D "


def broken_rules(lines: list[str]) -> dict[str, str]:
    """Returns each rule's first message, in the order of the stripped lines. Warnings break no rule."""
    messages: dict[str, str] = {}
    rust_error = ""  # Rust names the rule some lines below the message
    for line, next_line in zip(lines, [*lines[1:], ""], strict=False):
        if line.endswith(" PASSED") or line.startswith(_PASSING_STARTS):
            continue
        if line.startswith(("error: ", "warning: ")):
            rust_error = line.removeprefix("error: ") if line.startswith("error") else ""
        if rust_error and line.startswith("= "):
            rule = _rust_rule(line)
            message = rust_error
        else:
            rule, message = _finding(line, next_line)
        if rule and rule not in _NO_RULES:
            messages.setdefault(rule, message.strip())
    return messages


def _finding(line: str, next_line: str) -> tuple[str, str]:
    """Returns the rule and the message. The rule is empty if the line is no finding."""
    if line.startswith(_FORMATTERS_STARTS):
        return FORMATTING, "a file is not formatted"
    if message := after_position(line):
        return _finding_at_position(line.partition(" ")[0], message, next_line)

    first_word, _, rest = line.partition(" ")
    if _is_code(first_word) and (next_line.startswith("-->") or rest.startswith("[*]")):  # ruff
        return first_word, rest.removeprefix("[*]")
    if first_word.startswith("error[") and first_word.islower():  # ty: "error[call-non-callable]: …"
        return first_word.removeprefix("error[").rstrip("]:"), rest
    if first_word.startswith("^-") and rest.startswith("SC"):  # ShellCheck: "^--^ SC2086 (info): …"
        return rest.partition(" ")[0].rstrip(":"), rest.partition(": ")[2]
    if ":" in first_word and first_word.replace(":", "").isdecimal():
        return _eslint_finding(rest.strip())
    return "", ""


def _finding_at_position(position: str, message: str, next_line: str) -> tuple[str, str]:
    first_word, _, rest = message.partition(" ")
    text, _, last_word = message.rpartition(" ")
    in_parentheses = _name_between("(", last_word, ")")
    if ".go:" in position:
        if has_column(position) or in_parentheses in _GO_RULES_WITHOUT_COLUMN:
            return _go_finding(in_parentheses, text)
    elif _is_code(first_word):  # flake8, and ruff's short form
        return first_word, rest.removeprefix("[*]")
    elif _is_code(first_word.rstrip(":")):  # pylint
        return in_parentheses, text.partition(" ")[2]
    elif first_word == "error:" and ".py" in position:  # mypy
        return _name_between("[", last_word, "]"), text.partition(" ")[2]
    elif message.startswith("- error: "):  # pyright, which may go on in the next line
        rule = in_parentheses or _name_between("(", next_line.rpartition(" ")[2], ")")
        return rule, message.removeprefix("- error: ").removesuffix(f"({rule})")
    elif first_word.startswith("lint/") and next_line.startswith("×"):  # Biome
        return first_word.rpartition("/")[2], next_line.removeprefix("×")
    return "", ""


def _go_finding(linter: str, message: str) -> tuple[str, str]:
    rule, colon, rest = message.partition(": ")
    if linter in _GO_RULE_SETS and colon and " " not in rule:
        return f"{linter}/{rule}", rest
    return linter, message


def _eslint_finding(text: str) -> tuple[str, str]:
    """Reads what follows the position in "2:5  error  'a' is not defined  no-undef"."""
    severity, _, rest = text.partition(" ")
    message, gap, rule = rest.strip().rpartition("  ")
    if severity in ("error", "Error:") and gap and " " not in rule:
        return rule, message
    return "", ""


def _rust_rule(note: str) -> str:
    if _CLIPPY_LINK in note:
        return "clippy::" + note.rpartition("#")[2]
    if note.startswith(_RUSTC_NOTE):
        return note.removeprefix(_RUSTC_NOTE).partition("`")[0].replace("-", "_")
    return ""


def _name_between(opening: str, word: str, closing: str) -> str:
    name = word[1:-1]
    is_name = name[:1].islower() and name.replace("-", "").replace("_", "").isalnum()
    return name if is_name and word[0] == opening and word[-1] == closing else ""


def _is_code(word: str) -> bool:
    """Returns whether it is a rule's code, such as F401."""
    letters = word.rstrip("0123456789")
    return word[-3:].isdecimal() and letters.isalpha() and letters.isupper()
