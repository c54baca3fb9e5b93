"""Splits a shell script into its simple commands, with their words unquoted and their here-documents.

It runs and expands nothing, and reads what it can of a script that is malformed.
"""

import re

from msgspec import Struct, field

from engram_core.text.regexes import regex

_HERE_DOCUMENT = regex(r"""(?<!<)<<-?[ \t]{0,4}\\?(['"]?)([\w.-]{1,60})\1""")
_POWERSHELL_STRING = regex(r"""@(['"])\r?\n((?:(?!@['"]).)*?)\n\1@""", re.DOTALL)
# While the script is split, a document's number between two NULs stands for its text.
_PLACEHOLDER = regex(r"\0(\d+)\0")
_PRINTED_DOCUMENT = regex(r"\$\(\s*cat\s*(?:- )?<<< (\0\d+\0)\s*\)")

_QUOTED = r"""\$'(?:\\.|[^'\\])*+'|'[^']*+'|"(?:\\.|[^"\\])*+"|\\."""
_QUOTED_PART = regex(_QUOTED, re.DOTALL)
_TOKEN = regex(
    rf"""\\\n|\#[^\n]*
    |(?P<redirection>\d?(?:<<<|&?>>?&?|<))
    |(?P<operator>&&|\|\||[;&|()\n])
    |(?P<word>(?:{_QUOTED}|[^\s;&|()<>'"\\])++)
    |(?P<unclosed>['"])""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPE_IN_DOUBLE_QUOTES = regex(r'\\(["\\$`])|\\\n')


class Command(Struct):
    words: list[str] = field(default_factory=list)
    document: str = ""  # its here-document or here-string
    writes: str = ""  # the file that its output goes to
    operator: str = ""  # the one that joins it to the command before


def commands_in(script: str) -> list[Command]:
    text, documents = _without_documents(script.replace("\0", ""))
    commands = [Command()]
    redirection = ""
    for token in _TOKEN.finditer(text):
        command = commands[-1]
        if token["unclosed"]:  # the shell would refuse the command
            commands.pop()
            break
        if token["operator"] and command.words:
            commands.append(Command(operator=token["operator"]))
        elif token["word"]:
            word = _PLACEHOLDER.sub(lambda number: documents[int(number[1])], _unquoted(token["word"]))
            if redirection == "<<<":
                command.document = word
            elif redirection == ">":
                command.writes = word
            elif not redirection:
                command.words.append(word)
        redirection = token["redirection"]
    return [command for command in commands if command.words]


def _without_documents(script: str) -> tuple[str, list[str]]:
    """Returns the script with a placeholder for each here-document, and the documents."""
    documents: list[str] = []

    def placeholder_for(document: str) -> str:
        documents.append(document)
        return f"\0{len(documents) - 1}\0"

    lines = _POWERSHELL_STRING.sub(lambda string: placeholder_for(string[2]), script).split("\n")
    last_index_of = {line.strip(): index for index, line in enumerate(lines)}
    kept = []
    index = 0
    while index < len(lines):
        line = lines[index]
        index += 1
        start = _HERE_DOCUMENT.search(line)
        if start and last_index_of.get(start[2], -1) >= index:  # else it is a shift, or mere text
            end = next(later for later in range(index, len(lines)) if lines[later].strip() == start[2])
            placeholder = placeholder_for("\n".join(lines[index:end]))
            line = f"{line[: start.start()]}<<< {placeholder}{line[start.end() :]}"
            index = end + 1
        kept.append(line)
    return _PRINTED_DOCUMENT.sub(r"\1", "\n".join(kept)), documents


def _unquoted(word: str) -> str:
    return _QUOTED_PART.sub(lambda part: _content_of(part[0]), word)


def _content_of(quoted: str) -> str:
    if quoted.startswith("\\"):
        return quoted[1].strip("\n")
    if quoted.startswith("$"):
        return quoted[2:-1].replace("\\n", "\n").replace("\\'", "'")
    if quoted.startswith('"'):
        return _ESCAPE_IN_DOUBLE_QUOTES.sub(r"\1", quoted[1:-1])
    return quoted[1:-1]
