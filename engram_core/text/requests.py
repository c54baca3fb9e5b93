"""Words a request as the task that it asks for."""

import re

from engram_core.text.regexes import regex

_POLITE_OPENING = regex(
    r"(?i)(?:(?:ok|okay|hi|hey|so|now|please|(?:can|could|would) (?:you|we)|let'?s"
    r"|i(?:['’]d| would) like (?:you )?to|i (?:want|need) (?:you )?to),? )+(?=\w)"
)


def as_task(request: str) -> str:
    """Turns "can you fix the login?" into "Fix the login". Any other text stays as it is."""
    opening = _POLITE_OPENING.match(request)
    if not opening:
        return request
    task = request[opening.end() :]
    if re.search(r"(?i)\b(?:can|could|would) ", opening[0]):
        task = task.removesuffix("?").removesuffix(" for me")
    return task[0].upper() + task[1:]
