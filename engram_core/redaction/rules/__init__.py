"""Lists the rules, which tell a secret by what stands around it. In doubt, a rule masks.

Every rule must run in linear time: it either consumes what it scans or scans a bounded length.
That is why the patterns are full of bounds such as `{1,200}` and of possessive repeats such as `++`.
"""

from engram_core.redaction.rules import (
    calls,
    codes,
    commands,
    configuration,
    key_files,
    nearby,
    prose,
    tables,
    urls,
)
from engram_core.redaction.rules.languages import OTHER_WORDS_FOR_PASSWORD
from engram_core.redaction.rules.names import OTHER_PASSWORD, STEPS_WITH_PASSWORD
from engram_core.redaction.rules.rule import Rule

_RULES_IN_ENGLISH = (
    *key_files.RULES,
    *urls.RULES,
    *configuration.RULES,
    *calls.RULES,
    *commands.RULES,
    *prose.RULES,
    *codes.RULES,
    *tables.RULES,
    *nearby.RULES,
)


def _in_other_languages(rule: Rule) -> Rule:
    """Returns the same rule for "senha", "пароль" and the other words for a password."""
    return rule._replace(
        name=f"{rule.name}, in other languages",
        example=rule.example.replace("password", "senha").replace("PASSWORD", "SENHA"),
        cues=OTHER_WORDS_FOR_PASSWORD,
        steps=(OTHER_PASSWORD, *rule.steps[1:]),
    )


_RULES_FOR_A_PASSWORD = [rule for rule in _RULES_IN_ENGLISH if rule.steps[0] in STEPS_WITH_PASSWORD]
RULES = (*_RULES_IN_ENGLISH, *map(_in_other_languages, _RULES_FOR_A_PASSWORD))
