"""Lists the rules, which tell a secret by what stands around it. In doubt, a rule masks.

Every rule must run in linear time: it either consumes what it scans or scans a bounded length.
That is why the patterns are full of bounds such as `{1,200}` and of possessive repeats such as `++`.
"""

from engram_core.redaction.rules import commands, configuration, key_files, prose, urls

RULES = (*key_files.RULES, *urls.RULES, *configuration.RULES, *commands.RULES, *prose.RULES)
