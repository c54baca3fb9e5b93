"""Knows the places where a rule's find is no secret, whatever it looks like."""

from engram_core.redaction.regexes import Span, line_before, matches

_REACH = 160  # characters before the find
_LONGEST_HARMLESS = 200

# An ARN or a CloudFormation reference, whose parts follow "secret:" as a value would.
_START_OF_A_RESOURCE = r".*(?:\barn:aws[\w-]*|\{\{resolve):[\w:/${}*.-]*"
_REST_OF_A_RESOURCE = r"[\w:/${}*?.-]+[,;)\]]*"
# A tag of a Go struct. Those that may hold a value, such as `default` and `example`, are left out.
_START_OF_A_TAG = (
    r'.*`(?:\w+:"[^"]*" )*'
    r'(?:json|ya?ml|toml|xml|bson|db|gorm|form|query|header|validate|binding|mapstructure|protobuf):"[^"]*'
)
_PART_OF_A_TAG = r'(?!.*(?i:default))[^"]+'
# An assignment in a language that puts text in quotes, unlike a shell or an INI file.
_ASSIGNMENT_IN_CODE = (
    r"(?:.*\b(?:const|let|var|val) \w+|.*\b(?:self|this)\.\w+|\s*\w+(?:, \w+)+|.*\w\[[\"']\w+[\"']\]) = "
    r"|.*\b[a-z]\w* := |\s*(?:my )?\$\w+ = "
)
_NAME_IN_CODE = r"[$@]?[A-Za-z_][A-Za-z_.:-]*[,;]?"

# What stands before the find on its line, and the find itself.
_HARMLESS_PLACES = (
    (_START_OF_A_RESOURCE, _REST_OF_A_RESOURCE),
    (_START_OF_A_TAG, _PART_OF_A_TAG),
    (_ASSIGNMENT_IN_CODE, _NAME_IN_CODE),
)


def is_in_a_harmless_place(text: str, span: Span) -> bool:
    start, end = span
    if end - start > _LONGEST_HARMLESS:
        return False
    found = text[start:end]
    before = line_before(text, start, _REACH)
    return any(matches(inside, found) and matches(lead, before) for lead, inside in _HARMLESS_PLACES)
