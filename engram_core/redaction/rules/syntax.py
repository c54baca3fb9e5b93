"""Holds the patterns, shared by many rules, for a value and for what joins it to its name.

The names of the groups matter to `redaction.scan`: it judges those that start with "quoted" as quoted
values, and lets "bare" and "line" pass where they only repeat the name before them.
"""

# A value in quotes. A quote that white space follows closes an earlier string, and so opens none.
QUOTED = (
    r'"""(?P<quoted3>[^\n]{1,500}?)"""'  # """x"""
    r'|\\"(?P<quoted_twice>[^\n]{1,500}?)(?<!\\\\)\\"'  # \"x\", inside another string
    # "x", where a quote inside may be escaped, doubled, or in the middle of a word
    r'|"(?![,)]?\s)(?P<quoted2>(?:\\.|""|[^"\n]|(?<![\s=:(,])"(?=\w)){1,4000}+)"'
    r"|[“‘](?P<quoted>[^”’\n]{1,500})[”’]"  # “x”
    # 'x', likewise, and with the shell's ways of putting a quote inside
    r"""|'(?![,)]?\s)(?P<quoted1>(?:'\\''|'"'"'|''|\\'(?=\S)|[^'\n]|(?<![\s=:(,])'(?=\w)){1,4000}+)'"""
    r"|`(?![,)]?\s)(?P<quoted_code>[^`\n]{1,500})`(?!\w)"  # `x`
)
# A value without quotes. It runs to white space that is not escaped, or to a quote that ends the word.
_BARE = r"""(?:\\ |[^\s"'`]|["'`](?=[\w!@#$%^*+=~?-]))++"""
# Either kind of value. A string may have a prefix, as in b"x" or $'x'.
VALUE = rf"""(?:[bfr$]?(?:{QUOTED})|["'`]?(?P<bare>{_BARE}))"""

# What may close a name: the `"]` of `env["KEY"]`, the `**` of bold text, or a type, as in `key: string =`.
_NAME_END = r"""\\?["'*`]{0,2}\]?(?:: ?&?(?:str|[sS]tring)(?= ?=))?[ \t]{0,40}+"""
# `=`, `:=`, `?=`, `<-` or `=>`, but no comparison. In `A= B=1` and `A= -v`, the value of A is empty.
EQUALS = rf"{_NAME_END}(?:=>|<- |[:?]=|=(?!=[ =]))(?:(?<=[ \t:?]=)[ \t]*+|(?<==>)[ \t]*+| (?![\w-]+=|-))?+"
# A colon of either width, but not the one of `a::b` or `:=`. Bold text may end after it.
COLON = rf"{_NAME_END}(?::(?!:\w|=)|：)(?:\*\*(?= ))?[ \t]*+"
EQUALS_OR_COLON = rf"(?:{EQUALS}|{COLON})"

# A plain word that more words follow starts a remark, unless they start another clause or field.
_ANOTHER_CLAUSE = (
    r"(?:and|but|if|so|for|now|then|please|pls|btw|lol|thanks|ok|i|on|in case|y|e|et|und)\b|[\w-]{1,30}[:=]"
)
NO_REMARK = rf"(?![^\W\d_][^\W\d_A-Z]{{0,30}}+ (?!{_ANOTHER_CLAUSE})[^\W_])"

# What stands between a program and its flag: as few arguments as possible, without leaving the command.
# A command goes on after an escaped line break.
OTHER_ARGUMENTS = r"""(?:(?>\\\n|"[^"\n]{0,400}+"|'[^'\n]{0,400}+'|[^\n;|&]){0,300}?\s)??"""
