"""Says what a lint rule demands, without the names of one session's code."""

from collections import Counter

from engram_core.text import lint_rules
from engram_core.text.regexes import regex

# For well-known rules whose message is mostly names, or says what is wrong and not what to do.
_DEMANDS = {
    lint_rules.FORMATTING: "run the formatter before the check",
    # golangci-lint
    "containedctx": "pass a context as an argument, and keep none in a struct",
    "contextcheck": "pass the caller's context on",
    "dupl": "move a repeated block into a helper",
    "err113": "wrap a declared error instead of making one on the spot",
    "errcheck": "handle every returned error",
    "errorlint": "compare errors with errors.Is or errors.As, and wrap them with %w",
    "exhaustive": "give a switch a case for every value of its enum",
    "forcetypeassert": "check the result of every type assertion",
    "goconst": "use a constant for a repeated string, the existing one if there is one",
    "govet/shadow": "do not shadow a variable of an outer scope",
    "ireturn": "return a concrete type, not an interface",
    "nilerr": "do not return nil after finding an error",
    "noctx": "use the form of a call that takes a context",
    "paralleltest": "call t.Parallel() in every test",
    "revive/exported": "comment each exported name, and do not repeat the package's name in it",
    "revive/unused-parameter": "name an unused parameter _",
    "thelper": "call t.Helper() first in a test helper",
    "unparam": "drop a parameter or a result that is unused or always the same",
    "wrapcheck": "wrap an error from another package before returning it",
    # ruff and flake8
    "ANN001": "annotate every argument",
    "ANN201": "annotate every public function's return type",
    "ARG001": "remove an unused argument, or start its name with _",
    "ARG002": "remove an unused argument, or start its name with _",
    "B006": "use no mutable default for an argument",
    "B008": "call no function in an argument's default",
    "B904": "in an except clause, raise with `from err` or `from None`",
    "BLE001": "catch a specific exception",
    "DTZ005": "give datetime.now() a time zone",
    "E402": "put imports at the top of the file",
    "E722": "name the exception in every except clause",
    "F401": "remove the imports that an edit leaves unused",
    "F541": "use an f-string only with a placeholder",
    "F841": "remove the variables that an edit leaves unused",
    "I001": "keep imports sorted",
    "PLC0415": "put imports at the top of the file",
    "PLR2004": "name a constant instead of comparing with a bare number",
    "T201": "leave no print() in the code",
    "UP006": "write list and dict in annotations, not List and Dict",
    "UP007": "write X | Y, not Union",
    "UP045": "write X | None, not Optional",
    # mypy and pyright
    "no-any-return": "narrow or cast an Any before returning it",
    "no-untyped-call": "annotate a function before typed code calls it",
    "no-untyped-def": "annotate every function's arguments and return type",
    "reportOptionalMemberAccess": "rule out None before using an attribute",
    "type-arg": "give a generic type its parameters, as in dict[str, int]",
    "union-attr": "narrow a union, or rule out None, before using an attribute",
    "unused-ignore": "remove a `type: ignore` that is no longer needed",
    "var-annotated": "annotate a variable that starts as an empty collection",
    # ESLint and Biome
    "consistent-type-imports": "import types with `import type`",
    "explicit-function-return-type": "give every function a return type",
    "import/order": "keep imports in the configured order",
    "no-console": "leave no console calls in the code",
    "no-explicit-any": "use a specific type or `unknown`, never `any`",
    "no-floating-promises": "await or catch every promise, or mark it with `void`",
    "no-misused-promises": "pass no async function where a plain callback is expected",
    "no-non-null-assertion": "check for null instead of asserting with `!`",
    "no-unsafe-assignment": "give an `any` value a type before assigning it",
    "no-unsafe-member-access": "give an `any` value a type before using its members",
    "no-unused-vars": "remove the variables and imports that an edit leaves unused",
    "noExplicitAny": "use a specific type or `unknown`, never `any`",
    "prefer-const": "use const for a variable that is never reassigned",
    "react-hooks/exhaustive-deps": "list everything that a hook uses among its dependencies",
    "require-await": "make a function async only if it awaits",
}
# The compiler's errors that come from a project's own settings, and so are rules too.
COMPILERS_RULES = {
    "TS1205": "re-export types with `export type`",
    "TS1484": "import types with `import type`",
    "TS2375": "leave an optional property out instead of setting it to undefined",
    "TS2379": "leave an optional property out instead of setting it to undefined",
    "TS2835": "give a relative import its file extension",
    "TS4111": "read an index signature's property with brackets",
    "TS4114": "mark an overriding member with `override`",
    "TS7006": "give every parameter a type",
}
# These only say that the code was not finished yet, as a compiler does.
_OF_UNFINISHED_CODE = (
    "F821", "no-undef", "undefined-variable", "name-defined", "attr-defined", "call-arg",
    "unresolved-reference", "unresolved-attribute", "reportUndefinedVariable",
)  # fmt: skip
# Nobody means to leave dead code or to mix types up, so being told of these changes little.
_EVERYDAY = (
    "unused", "ineffassign", "F401", "F811", "F841", "unused-import", "unused-variable", "no-unused-vars",
    "noUnusedImports", "noUnusedVariables", "dead_code", "unused_imports", "unused_variables",
    "arg-type", "assignment", "return-value", "index", "operator", "misc", "call-overload",
    "reportArgumentType", "reportAssignmentType", "reportReturnType", "reportAttributeAccessIssue",
    "invalid-argument-type", "invalid-assignment", "invalid-return-type",
)  # fmt: skip

_TYPESCRIPT_PLUGIN = "@typescript-eslint/"
_PART = regex(r"""`[^`]*`|"[^"]*"|(?<!\w)'[^']*'|\w+(?:[./]\w+)*|.""")  # a quotation is one part
_GAPS = regex(r"…(?:[ ,.]*…)+")
_END_OF_CLAUSE = regex(r"[.,;:] ")
_LEAST_WORDS = 2


def of_rule(rule: str, messages: list[str]) -> str:
    """Returns what the rule demands, or "" if that cannot be told. `messages` are of several sessions."""
    known = (_DEMANDS | COMPILERS_RULES).get(rule.removeprefix(_TYPESCRIPT_PLUGIN))
    return known or common_wording([_whole_clauses(message) for message in messages])


def common_wording(messages: list[str]) -> str:
    """Returns the message that is most like the others, with "…" for what most of them do not share."""
    if not messages:
        return ""
    parted = [_PART.findall(message) for message in messages]
    counts = Counter(part for parts in parted for part in set(parts))
    shared = {part for part, count in counts.items() if count * 2 > len(messages)}
    typical = max(parted, key=lambda parts: len(shared.intersection(parts)))
    wording = _GAPS.sub("…", "".join(part if part in shared else "…" for part in typical))
    words = [word for word in wording.split() if any(map(str.isalpha, word))]
    return wording if len(words) >= _LEAST_WORDS else ""


def _whole_clauses(message: str) -> str:
    """Returns the message without a last clause that was cut off when it was stored."""
    ends = [match.start() for match in _END_OF_CLAUSE.finditer(message)]
    return message[: ends[-1]] if ends and message.endswith("…") else message


def is_of_unfinished_code(rule: str) -> bool:
    return rule in _OF_UNFINISHED_CODE


def is_everyday(rule: str) -> bool:
    return rule.removeprefix(_TYPESCRIPT_PLUGIN) in _EVERYDAY
